#include "solvers/multigrid/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/grid/transfer.hpp"
#include "outputs/vtk/image.hpp"
#include "solvers/multigrid/findings.hpp"
#include "solvers/multigrid/hierarchy.hpp"
#include "solvers/multigrid/porous_sample.hpp"

namespace fieldwalk::multigrid {
namespace {

// Solves once for each region of the capacitance matrix, and last for the problem's own load.
class PoissonSolver : public driver::Solver {
 public:
  PoissonSolver(inputs::Deck& deck, driver::Context& context)
      : deck_(deck), context_(context), job_(Job::read(deck)), problem_(job_.problem) {}

  driver::Plan plan() override {
    const compute::Device& device = context_.device();
    device.require(Precision::Double);
    const grid::Grid& grid = problem_.grid;
    const bool is_uniform = problem_.is_uniform();
    // Bytes per cell, with a float32 cycle and the coarse levels of cubic cells.
    const std::size_t coefficients =
        problem_.conductivity.size() + (problem_.absorption.formula.constant ? 0 : 1);
    const std::size_t per_cell = is_uniform ? 30 : 56 + 12 * coefficients;
    const Medium::Kind kind = is_uniform          ? Medium::Kind::Uniform
                              : coefficients == 1 ? Medium::Kind::Plain
                                                  : Medium::Kind::General;
    driver::Plan plan = {
        .device_bytes = per_cell * grid.field_size(),
        .disk_bytes = grid.cell_count() * (bytes_per_real(deck_.precision()) + (is_uniform ? 0 : 2)),
        .state_bytes = grid.field_size() * (is_uniform ? 8 : 12),
        .programs = {field_source(device.info()), problem_.formulas.source(device.info(), Precision::Double),
                     Equation::source(device.info(), grid.dimensions, kind, Precision::Single)}};
    if (!is_uniform) plan.programs.push_back(Hierarchy::source(device.info(), Precision::Single));
    for (int axis = 0; axis < grid.dimensions; ++axis)
      plan.description += fmt::format("{}{}", axis > 0 ? " x " : "", grid.cells[axis]);
    plan.description += is_uniform ? " cells, uniform medium" : " cells, varying medium";
    return plan;
  }

  void prepare() override {
    const compute::Device& device = context_.device();
    assembly_ = std::make_unique<Assembly>(device, problem_, deck_.seed());
    readings_ = std::make_unique<Readings>(device, problem_, *assembly_);
    load_ = assembly_->load();
    check_contacts();
    multigrid_ = std::make_unique<Multigrid>(device, assembly_->medium(), job_.settings);
    multigrid_->set_up();
    check_balance();
  }

  void declare(outputs::ResultFile& result) override {
    const bool is_single = deck_.precision() == Precision::Single;
    std::vector<std::string> names = {"u"};
    field_ =
        result.fixed("/fields/u", is_single ? io::Type::Float32 : io::Type::Float64, problem_.grid.shape());
    if (assembly_->has_special_cells()) {
      kinds_ = result.fixed("/fields/kind", io::Type::Int16, problem_.grid.shape());
      names.emplace_back("kind");
    }
    history_ = result.stream("/series/residual", io::Type::Float64, {}, 64);
    outputs::declare_vtk_image(result, problem_.grid, names);
    result.attribute(
        "/fields", "periodic",
        std::vector<std::int64_t>{!problem_.has_wall(0), !problem_.has_wall(2), !problem_.has_wall(4)});
  }

  void initialize() override {
    if (!is_last_stage()) load_stage();
    start_stage();
  }

  void state(outputs::State& state) override {
    state.value("stage", stage_);
    state.value("course", course_);
    state.list("capacitance", capacitance_);
    state.list("columns", columns_);
    state.list("findings", findings_);
    // A final field is in the result already.
    if (findings_.empty() || course_.outcome == Outcome::OutOfIterations) {
      if (state.restoring()) load_stage();
      state.buffer("u", load_.u);
      state.buffer("direction", multigrid_->direction());
      if (state.restoring()) multigrid_->resume(load_, course_);
    }
    if (state.restoring()) take_up_again();
  }

  driver::Progress advance() override {
    const std::size_t budget = context_.device().info().is_gpu ? 2'000'000'000 : 20'000'000;
    const std::size_t steps = std::clamp<std::size_t>(budget / problem_.grid.field_size(), 1, 8);
    for (std::size_t step = 0; step < steps && course_.outcome == Outcome::Running; ++step) {
      multigrid_->step(load_, course_);
      if (is_last_stage()) history_.append(std::array{course_.residual});
    }
    if (course_.outcome != Outcome::Running && !is_last_stage()) finish_column();
    const double digits = -std::log10(job_.settings.tolerance.value_or(1e-10));
    return {.phase = is_last_stage()
                         ? ""
                         : "capacitance of " + problem_.regions[problem_.capacitance[stage_]].name,
            .done = std::clamp(-std::log10(course_.residual), 0.0, digits),
            .total = digits,
            .unit = "digits",
            .detail = fmt::format("iteration {}, residual {:.1e}", course_.iterations, course_.residual),
            .finished = is_last_stage() && course_.outcome != Outcome::Running};
  }

  outputs::Status finish() override {
    if (findings_.empty()) {
      write_fields();
      multigrid_->audit(load_, course_);
      const std::vector<Flux> fluxes = refined_fluxes();
      if (course_.outcome != Outcome::OutOfIterations) multigrid_.reset();  // Makes room for derivatives.
      findings_ =
          collect_findings(problem_, *assembly_, *readings_, load_, course_, fluxes, capacitance_).dump();
    }
    return summary().warnings.empty() ? outputs::Status::Complete : outputs::Status::Unconverged;
  }

  outputs::Summary summary() override {
    outputs::Summary summary;
    summary.values["iterations"] = course_.iterations;
    summary.values["residual"] = course_.residual;
    if (!findings_.empty()) summary.values = outputs::Json::parse(findings_);
    summary.text = describe_findings(summary.values);
    if (const auto complaint = complaint_about(course_)) summary.warnings.push_back(*complaint);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (const auto complaint = complaint_about(columns_[column]))
        summary.warnings.push_back(fmt::format(
            "capacitance of {}: {}", problem_.regions[problem_.capacitance[column]].name, *complaint));
    }
    return summary;
  }

 private:
  bool is_last_stage() const { return stage_ == problem_.capacitance.size(); }

  void load_stage() {
    load_ = is_last_stage() ? assembly_->load() : assembly_->load_region(problem_.capacitance[stage_]);
  }

  void start_stage() {
    course_ = multigrid_->start(load_);
    if (is_last_stage()) history_.append(std::array{course_.residual});
  }

  // The matrix is symmetric, so a column is stored as a row.
  void finish_column() {
    const std::vector<Flux> fluxes = refined_fluxes();
    for (const std::size_t region : problem_.capacitance)
      capacitance_.push_back(fluxes[2 * std::size_t(problem_.grid.dimensions) + region].value);
    columns_.push_back(course_);
    ++stage_;
    load_stage();
    start_stage();
  }

  // Under a higher cap the last solve goes on. If an earlier one was cut short, all start again.
  void take_up_again() {
    const auto was_cut_short = [&](const Course& column) {
      return column.outcome == Outcome::OutOfIterations && column.iterations < job_.settings.max_iterations;
    };
    if (std::ranges::any_of(columns_, was_cut_short)) {
      stage_ = 0;
      capacitance_.clear();
      columns_.clear();
      findings_.clear();
      history_.keep_rows(0);
      load_stage();
      start_stage();
    }
    if (course_.outcome == Outcome::Running) findings_.clear();
  }

  // Things at one value in the problem itself still differ in a column of the capacitance matrix.
  void check_contacts() {
    std::optional<Contact> contact = readings_->find_contact(load_);
    if (!contact && !problem_.capacitance.empty()) {
      for (const std::size_t region : problem_.capacitance) {
        if (!contact) contact = readings_->find_contact(assembly_->load_region(region));
      }
      load_ = assembly_->load();
    }
    if (!contact) return;
    problem_.regions[contact->region].where.entry.warn(
        fmt::format("touches {} at {}, and the two are held at different values; fluxes and capacitances "
                    "leave out this short circuit",
                    contact->face ? grid::face_name(*contact->face) : "another region",
                    problem_.grid.describe_cell(problem_.grid.cell_at(contact->cell))));
  }

  void check_balance() {
    constexpr double noticeable = 1e-3, excusable = 0.1;
    if (!multigrid_->find_unbalanced(load_, load_.source, 1e-12)) return;
    const auto describe = [&](std::size_t cell) {
      return fmt::format(
          "nothing fixes the value in the part of the domain that holds {}, and there the source and the "
          "fluxes",
          problem_.grid.describe_cell(problem_.grid.cell_at(cell)));
    };
    std::optional<std::size_t> refused = multigrid_->find_unbalanced(load_, load_.source, excusable);
    if (!refused) refused = multigrid_->find_unbalanced(load_, readings_->source_errors(load_), 1);
    if (refused)
      problem_.source.entry.fail(describe(*refused) + " do not balance, so there is no steady solution");
    if (const auto cell = multigrid_->find_unbalanced(load_, load_.source, noticeable))
      problem_.source.entry.warn(
          describe(*cell) +
          " balance only to discretisation error; the excess was spread evenly and removed");
  }

  // In a very good conductor, or under a large offset, a flux rests on differences near the last digit of u.
  std::vector<Flux> refined_fluxes() {
    std::vector<Flux> fluxes = readings_->fluxes(load_);
    Flux total;
    for (const Flux& flux : fluxes)
      total = {total.value + std::abs(flux.value), total.rounding + flux.rounding};
    const Medium& medium = assembly_->medium();
    const bool has_contrast = medium.greatest_conductivity > 1e4 * medium.least_conductivity;
    const bool is_blurred = total.rounding > (has_contrast ? 1e-8 : 1e-6) * total.value;
    if (!is_blurred || course_.outcome != Outcome::Converged) return fluxes;
    const Load rest = multigrid_->remainder(load_);
    if (multigrid_->solve(rest).outcome != Outcome::Converged) return fluxes;
    const std::vector<Flux> corrections = readings_->fluxes(rest);
    for (std::size_t index = 0; index < fluxes.size(); ++index)
      fluxes[index].value += corrections[index].value;
    return fluxes;
  }

  void write_fields() {
    field_.keep_rows(0);
    grid::read_field(problem_.grid, load_.u, [&](auto block) { field_.append(block); });
    if (assembly_->has_special_cells() && kinds_.size() == 0)
      grid::read_field(problem_.grid, compute::Buffer<std::int16_t>(assembly_->labels()),
                       [&](auto block) { kinds_.append(block); });
  }

  inputs::Deck& deck_;
  driver::Context& context_;
  const Job job_;
  const poisson::Problem& problem_;
  std::unique_ptr<Assembly> assembly_;
  std::unique_ptr<Readings> readings_;
  std::unique_ptr<Multigrid> multigrid_;
  Load load_;
  outputs::Dataset field_, kinds_, history_;

  std::size_t stage_ = 0;
  Course course_;
  std::vector<Course> columns_;
  std::vector<double> capacitance_;
  std::string findings_;  // As JSON, once the run has finished.
};

}  // namespace

driver::SolverKind solver_kind() {
  return {.name = "multigrid",
          .tables = {"grid", "boundary", "model", "regions", "probes", "integrals", "multigrid"},
          .extensions = {{"multigrid.max_iterations"}},
          .create = [](inputs::Deck& deck,
                       driver::Context& context) { return std::make_unique<PoissonSolver>(deck, context); },
          .generators = {{"porous.npy", write_porous_sample}}};
}

}  // namespace fieldwalk::multigrid
