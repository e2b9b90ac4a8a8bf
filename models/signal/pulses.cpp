#include "models/signal/pulses.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numbers>

#include "frameworks/support/error.hpp"

namespace fieldwalk::signal {

PulseGenerator::PulseGenerator(PulseTrain train)
    : train_(std::move(train)), state_(train_.seed), next_(draw_after(0)) {}

/// SplitMix64, in (0, 1). The standard library's distributions differ between platforms.
double PulseGenerator::uniform() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (static_cast<double>((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

double PulseGenerator::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Pulse PulseGenerator::draw_after(std::int64_t time) {
  const double gap = train_.least_gap - (train_.spacing - train_.least_gap) * std::log(uniform());
  double total = 0;
  for (const PulseTrain::Line& line : train_.lines) total += line.weight;
  double rest = total * uniform();
  const auto line = std::find_if(train_.lines.begin(), train_.lines.end() - 1,
                                 [&](const PulseTrain::Line& each) { return (rest -= each.weight) < 0; });
  return {time + std::max<std::int64_t>(std::llround(gap), 1), line->amplitude + line->sigma * normal()};
}

void PulseGenerator::generate(std::span<std::int16_t> samples) {
  const double decay = train_.tau > 0 ? std::exp(-1 / train_.tau) : 1;
  // The share of a pulse's charge that arrives during the sample at this age.
  const auto share = [&](double age) {
    return std::clamp((age + 1) / train_.rise, 0.0, 1.0) - std::clamp(age / train_.rise, 0.0, 1.0);
  };
  for (std::int16_t& sample : samples) {
    if (time_ == next_.start) {
      truth_.push_back(next_);
      next_ = draw_after(time_);
    }
    level_ *= decay;
    for (std::size_t pulse = first_active_; pulse < truth_.size(); ++pulse) {
      const auto age = static_cast<double>(time_ - truth_[pulse].start);
      level_ += truth_[pulse].amplitude * (share(age) - (train_.width > 0 ? share(age - train_.width) : 0));
      if (pulse == first_active_ && age > train_.rise + train_.width) ++first_active_;
    }
    sample = static_cast<std::int16_t>(
        std::clamp(std::round(train_.baseline + level_ + train_.noise * normal()), -32768.0, 32767.0));
    ++time_;
  }
}

std::vector<Pulse> write_pulses(const std::filesystem::path& path, const PulseTrain& train,
                                std::int64_t samples) {
  PulseGenerator generator(train);
  std::ofstream file(path, std::ios::binary);
  std::vector<std::int16_t> block;
  for (std::int64_t left = samples; left > 0; left -= std::ssize(block)) {
    block.resize(std::min<std::int64_t>(left, 1 << 20));
    generator.generate(block);
    file.write(reinterpret_cast<const char*>(block.data()), std::ssize(block) * 2);
  }
  if (!file.flush()) throw InputError({path.string()}, "cannot write it");
  return generator.truth();
}

}  // namespace fieldwalk::signal
