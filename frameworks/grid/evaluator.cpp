#include "frameworks/grid/evaluator.hpp"

#include <algorithm>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/random/random_field.hpp"

namespace fieldwalk::grid {
namespace {

// These mirror kernels/grid/evaluate.cl.
struct Patch {
  std::array<std::int32_t, 3> first, count;
  std::array<std::int32_t, 2> cells;
  std::int32_t pitch, out_pitch, lowest_label, highest_label;
  std::array<std::int32_t, Formulas::most_inputs> layouts;
};
enum Partial { Count, Sum, Squares, Least, Greatest, LeastPositive, NotFinite, Negative, PartialCount };
constexpr std::int32_t no_fault = std::numeric_limits<std::int32_t>::max();

// Random streams with lower purposes are the solvers' own.
constexpr std::uint32_t first_draw_purpose = 1 << 16;

std::size_t group_count(const compute::DeviceInfo& device) { return device.compute_units * 8; }

// `origin` becomes the position of cell 0, such that the patch lies at the cells' centres or on the face.
Patch patch_of(const Grid& grid, const Request& request, Point& origin) {
  const auto pitch = static_cast<std::int32_t>(grid.pitch());
  Patch patch = {.pitch = pitch,
                 .out_pitch = pitch,
                 .lowest_label = request.mask.lowest,
                 .highest_label = request.mask.highest};
  std::ranges::copy(grid.cells, patch.count.begin());
  patch.cells = {patch.count[0], patch.count[1]};
  origin = grid.centre({0, 0, 0});
  if (request.face) {
    const int axis = *request.face / 2, side = *request.face % 2;
    patch.first[axis] = side * (patch.count[axis] - 1);
    patch.count[axis] = 1;
    origin[axis] = grid.lower[axis] + side * grid.length(axis);
    if (axis == 0) patch.out_pitch = 1;
  }
  return patch;
}

}  // namespace

Evaluator::Evaluator(const compute::Device& device, const Formulas& formulas, Precision precision,
                     std::uint64_t seed)
    : device_(device),
      formulas_(formulas),
      precision_(precision),
      seed_(seed),
      partials_(device.allocate_real(group_count(device.info()) * PartialCount,
                                     device.info().wide_precision(), "partial sums")),
      faults_(device.allocate<std::int32_t>(2 * group_count(device.info()), "partial sums")) {
  formula::ConstantPool pool;
  kernel_ = device.build(formulas.source(device.info(), precision, pool)).kernel("evaluate");
  constants_ = device.upload(pool.words(), "the formulas' numbers");
}

compute::RealBuffer Evaluator::new_field() const {
  compute::RealBuffer field =
      device_.allocate_real(formulas_.grid().field_size(), precision_, "a formula's operand");
  field.zero();
  return field;
}

// In the smallest of three types that holds the values exactly.
Evaluator::Input Evaluator::upload(const io::Array& array) const {
  constexpr std::size_t block_size = 1 << 20;
  if (array.type() == io::Type::UInt8) {
    const auto bytes = device_.allocate<std::byte>(array.size(), "an image");
    for (std::size_t first = 0; first < array.size(); first += 16 * block_size) {
      std::vector<std::byte> block(std::min(16 * block_size, array.size() - first));
      array.read_bytes(first, block);
      bytes.write(block, first);
    }
    return {bytes, Bytes};
  }
  const bool is_narrow = array.type() == io::Type::Float32 || io::size_of(array.type()) <= 2;
  const compute::RealBuffer values = device_.allocate_real(
      array.size(), is_narrow ? Precision::Single : device_.info().wide_precision(), "an image");
  std::vector<double> block;
  for (std::size_t first = 0; first < array.size(); first += block_size) {
    block.resize(std::min(block_size, array.size() - first));
    array.read(first, block);
    values.write(block, first);
  }
  return {values, is_narrow ? Floats : Wides};
}

Evaluator::Input Evaluator::prepare(const CellInput& input, const Request& request) {
  using Kind = CellInput::Kind;
  if (input.kind == Kind::Field) return {request.fields.at(input.number), Field};
  if (input.kind == Kind::Data)
    return upload(input.data->array ? *input.data->array
                                    : io::Array(input.data->shape, formula::evaluate(input.data)));
  if (input.kind == Kind::Derivative) {
    const Formulas::Definition& operand = formulas_[input.operand];
    const bool is_input = !operand.inputs.empty() && operand.value == operand.inputs[0].variable;
    const bool is_field = is_input && operand.inputs[0].kind == Kind::Field;
    Request inner = {.out = is_field ? request.fields.at(operand.inputs[0].number) : new_field(),
                     .time = request.time,
                     .fields = request.fields,
                     .differentiate = request.differentiate};
    if (!is_field) (*this)(input.operand, inner);
    const compute::Memory derivative = new_field();
    request.differentiate(static_cast<int>(input.number), inner.out, derivative);
    return {derivative, Field};
  }
  const Precision wide = device_.info().wide_precision();
  const compute::RealBuffer draws =
      device_.allocate_real(formulas_.grid().cell_count(), wide, "random draws");
  const random::Family family = {seed_, first_draw_purpose + static_cast<std::uint32_t>(input.number)};
  const random::RandomField field(device_, wide, family, draws.size());
  input.kind == Kind::Normal ? field.fill_normal(draws) : field.fill_uniform(draws);
  return {draws, Wides};
}

Statistics Evaluator::operator()(const Formula& formula, const Request& request) {
  const Grid& grid = formulas_.grid();
  Point origin;
  Patch patch = patch_of(grid, request, origin);
  std::array<compute::Memory, Formulas::most_inputs> inputs;
  patch.layouts.fill(Unused);
  for (std::size_t slot = 0; !formula.constant && slot < formulas_[formula].inputs.size(); ++slot) {
    const Input input = prepare(formulas_[formula].inputs[slot], request);
    inputs[slot] = input.values;
    patch.layouts[slot] = input.layout;
  }
  using compute::Wide;
  const std::size_t groups = group_count(device_.info());
  std::apply(
      [&](const auto&... arrays) {
        kernel_(compute::Launch::groups(groups, evaluation_group_size(device_.info())), patch, constants_,
                formula.index, Wide{formula.constant.value_or(0)}, Wide{origin[0]}, Wide{origin[1]},
                Wide{origin[2]}, Wide{grid.spacing[0]}, Wide{grid.spacing[1]}, Wide{grid.spacing[2]},
                Wide{request.time}, request.mask.labels, request.minus, std::uint64_t{request.minus_offset},
                request.out, std::uint64_t{request.out_offset}, arrays..., partials_, faults_);
      },
      inputs);

  const std::vector<double> partials = partials_.read();
  const std::vector<std::int32_t> faults = faults_.read();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Statistics total = {.least = infinity, .greatest = -infinity, .least_positive = infinity};
  for (std::size_t group = 0; group < groups; ++group) {
    const double* const part = &partials[group * PartialCount];
    total.count += static_cast<std::size_t>(part[Count]);
    total.sum += part[Sum];
    total.sum_of_squares += part[Squares];
    total.least = std::min(total.least, part[Least]);
    total.greatest = std::max(total.greatest, part[Greatest]);
    total.least_positive = std::min(total.least_positive, part[LeastPositive]);
    for (const int kind : {0, 1}) {
      std::optional<Statistics::Fault>& fault = kind == 0 ? total.first_not_finite : total.first_negative;
      if (fault || faults[2 * group + kind] == no_fault) continue;
      const Index cell = grid.cell_at(faults[2 * group + kind]);
      Point point = grid.centre(cell);
      if (request.face) point[*request.face / 2] = origin[*request.face / 2];
      fault = {part[NotFinite + kind], request.face ? grid.describe(point) : grid.describe_cell(cell)};
    }
  }
  return total;
}

}  // namespace fieldwalk::grid
