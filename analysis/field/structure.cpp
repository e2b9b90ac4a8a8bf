#include "analysis/field/structure.hpp"

#include <algorithm>
#include <numbers>

#include "frameworks/fft/line_transform.hpp"

namespace fieldwalk::analysis {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

/// The squared magnitude of each mode of fields on one grid, unnormalised.
class PowerSpectrum {
 public:
  PowerSpectrum(const compute::Device& device, const Fields& fields)
      : cells_(fields.grid.cell_count()),
        program_(
            device.build(compute::Source("spectrum", Precision::Single).include("analysis/spectrum.cl"))) {
    std::size_t room = cells_;
    for (int axis = fields.grid.dimensions; axis-- > 0;) {
      const auto length = static_cast<std::uint32_t>(fields.grid.cells[axis]);
      if (length == 1) continue;
      const std::uint32_t padded = fields.periodic[axis] ? length : 2 * length;
      room = std::max(room, cells_ / length * padded);
      const auto same = std::ranges::find_if(
          axes_, [&](const Axis& other) { return other.length == length && other.padded == padded; });
      axes_.push_back({length, padded,
                       same != axes_.end()
                           ? same->transform
                           : fft::LineTransform(device, Precision::Single, padded, cells_ / length)});
    }
    for (compute::RealBuffer& buffer : buffers_)
      buffer = device.allocate_real(2 * room, Precision::Single, "a field's spectrum");
  }

  /// Of (values - mean) / sd, which single precision holds whatever the field's units; [z, y, x].
  io::Array operator()(const io::Array& values, const FieldStatistics& statistics) {
    values.for_each_block([&](std::size_t first, std::span<double> block) {
      for (double& value : block)
        value = std::isfinite(value) ? (value - statistics.mean) / statistics.sd : 0;
      buffers_[0].write(block, first);
    });
    const auto pass = [&](const char* kernel, const auto&... arguments) {
      program_.kernel(kernel)(compute::Launch::covering(cells_, 64), buffers_[0], buffers_[1], cells_,
                              arguments...);
      std::swap(buffers_[0], buffers_[1]);
    };
    pass("to_complex");
    std::uint32_t kept = 1, pitch = 1;
    for (const auto& [length, padded, transform] : axes_) {
      pass("turn_axes", kept, pitch, length, padded);
      transform.forward(buffers_[0]);
      kept = length;
      pitch = padded;
    }
    pass("to_power", kept, pitch);
    return {values.shape(), io::Type::Float32,
            [power = buffers_[0]](std::size_t first, std::span<std::byte> out) {
              power.read_bytes(out, first * sizeof(float));
            }};
  }

 private:
  struct Axis {
    std::uint32_t length, padded;
    fft::LineTransform transform;
  };

  std::uint64_t cells_;
  compute::Program program_;
  std::vector<Axis> axes_;  ///< Slowest first.
  std::array<compute::RealBuffer, 2> buffers_;
};

/// The modes of a grid, sorted into shells of |k|.
class Shells {
 public:
  explicit Shells(const Fields& fields) {
    double highest = INFINITY;
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t cells = fields.grid.cells[axis];
      const double length = fields.grid.length(axis);
      const bool has_cosines = cells > 1 && !fields.periodic[axis];
      for (std::size_t n = 0; n < cells; ++n) {
        const double k =
            has_cosines ? std::numbers::pi * n / length : two_pi * std::min(n, cells - n) / length;
        modes_[axis].push_back({k * k, 1.0 / (cells * (!has_cosines ? 1 : n == 0 ? 4 : 2))});
      }
      if (cells == 1) continue;
      thickness_ = std::min(thickness_, two_pi / length);
      highest = std::min(highest, std::numbers::pi / fields.grid.spacing[axis]);
    }
    count_ = std::isfinite(highest) ? static_cast<std::size_t>(highest / thickness_ + 1e-9) : 0;
  }

  /// Each shell's mean |k| and its mean orthonormal power.
  Points average(const io::Array& power) const {
    std::vector<std::array<double, 3>> sums(count_ + 1);
    const std::size_t width = modes_[0].size(), height = modes_[1].size();
    power.for_each_block(
        [&](std::size_t first, std::span<double> block) {
          for (std::size_t start = 0; start < block.size(); start += width) {
            const std::size_t row = (first + start) / width;
            const Mode &y = modes_[1][row % height], &z = modes_[2][row / height];
            for (std::size_t x = 0; x < width; ++x) {
              const double k = std::sqrt(modes_[0][x].squared + y.squared + z.squared);
              const auto shell = static_cast<std::size_t>(k / thickness_ + (0.5 + 1e-9));
              if (shell > count_) continue;
              sums[shell][0] += 1;
              sums[shell][1] += k;
              sums[shell][2] += block[start + x] * modes_[0][x].weight * y.weight * z.weight;
            }
          }
        },
        ((1 << 18) / width + 1) * width);
    Points means;
    for (const auto& [modes, k, squares] : std::span(sums).subspan(1)) {
      if (modes == 0) continue;
      means.x.push_back(k / modes);
      means.y.push_back(squares / modes);
    }
    return means;
  }

 private:
  struct Mode {
    double squared;  ///< Its wavenumber, squared.
    double weight;   ///< Makes the transform orthonormal.
  };

  std::array<std::vector<Mode>, 3> modes_;
  double thickness_ = INFINITY;
  std::size_t count_;
};

PowerLaw growth_of(const Fields& fields, const std::vector<double>& sizes, std::optional<Range> fit) {
  double side = INFINITY;
  for (int axis = 0; axis < 3; ++axis)
    side = fields.grid.cells[axis] > 1 ? std::min(side, fields.grid.length(axis)) : side;
  Points points;
  for (std::size_t i = sizes.size(); i-- > 0;) {
    const double time = fields.times[i];
    const bool is_recent = points.x.empty() || time >= 0.0999 * points.x.front();
    if (time <= 0 || !(sizes[i] > 0) || !(fit ? fit->contains(time) : is_recent && sizes[i] < side / 2))
      continue;
    points.x.push_back(time);
    points.y.push_back(sizes[i]);
  }
  return fit_power_law(points);
}

}  // namespace

Structure structure_of(const compute::Device& device, const Fields& fields, const Field& field,
                       std::optional<Range> fit) {
  PowerSpectrum spectrum(device, fields);
  const Shells shells(fields);
  Structure structure;
  for (std::size_t snapshot = 0; snapshot < fields.times.size(); ++snapshot) {
    const io::Array values = fields.values(field, snapshot);
    FieldStatistics statistics = statistics_of(values, 0);
    const double scale = fields.grid.cell_volume() * statistics.sd * statistics.sd;
    if (!(scale > 0)) statistics.sd = 1;
    Points means = shells.average(spectrum(values, statistics));
    double total = 0, moment = 0;
    for (std::size_t shell = 0; shell < means.x.size(); ++shell) {
      total += means.y[shell] *= scale;
      moment += means.x[shell] * means.y[shell];
    }
    structure.wavenumbers = means.x;
    structure.factors.push_back(means.y);
    structure.sizes.push_back(two_pi * total / moment);
  }
  structure.growth = growth_of(fields, structure.sizes, fit);
  return structure;
}

}  // namespace fieldwalk::analysis
