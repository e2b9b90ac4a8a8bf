#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace fieldwalk::signal {

/// A digitiser's view of a detector. Times are in samples, amplitudes in counts.
struct PulseTrain {
  /// Amplitudes scatter normally about a line.
  struct Line {
    double amplitude;
    double sigma;
    double weight;
  };

  std::uint64_t seed = 1;
  double spacing = 5000;  ///< The mean time between pulses, which arrive at random and so may pile up.
  double least_gap = 0;   ///< But never closer than this.
  std::vector<Line> lines{{400, 0, 1}};
  double rise = 1;   ///< A pulse climbs linearly for this long,
  double width = 0;  ///< then falls in the same way this long after it began, if that is not 0,
  double tau = 0;    ///< and decays with this time constant, if that is not 0.
  double baseline = 0;
  double noise = 0;  ///< The standard deviation of white noise.
};

struct Pulse {
  std::int64_t start;  ///< Its first sample above the baseline.
  double amplitude;
};

/// Makes a trace of any length whose pulses are known, the same on every platform.
class PulseGenerator {
 public:
  explicit PulseGenerator(PulseTrain train);

  /// The next samples, rounded and clipped to 16 bits.
  void generate(std::span<std::int16_t> samples);
  /// The pulses that have begun so far.
  const std::vector<Pulse>& truth() const { return truth_; }

 private:
  double uniform();
  double normal();
  Pulse draw_after(std::int64_t time);

  PulseTrain train_;
  std::uint64_t state_;
  Pulse next_;
  std::vector<Pulse> truth_;
  std::size_t first_active_ = 0;
  std::int64_t time_ = 0;
  double level_ = 0;
};

/// Writes raw little-endian int16, and returns the pulses in it.
std::vector<Pulse> write_pulses(const std::filesystem::path& path, const PulseTrain& train,
                                std::int64_t samples);

}  // namespace fieldwalk::signal
