#include "solvers/spectral/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace fieldwalk::spectral {
namespace {

/// Times this close, relatively, differ only by rounding.
constexpr double same_time = 1e-13;

/// 0.3 for 3 * 0.1.
double to_fifteen_digits(double value) {
  const std::string digits = fmt::format("{:.15g}", value);
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

double default_tolerance(const Problem& problem, bool is_fixed) {
  if (problem.precision == Precision::Single) return is_fixed ? 1e-6 : 1e-4;
  // Fixed steps need one only for Newton's method. Noise is a random force, whose effect need not be exact.
  return is_fixed ? 1e-10 : problem.equations.noisy ? 1e-4 : 1e-6;
}

}  // namespace

void Settings::declare(inputs::Keys& keys) {
  keys.place(entry);
  keys.add("end", end, "The last time").required().at_least(0);
  keys.add("tolerance", tolerance, "The relative error of one step").at_least(1e-14).below(1);
  keys.add("step", step, "A fixed step, in place of a tolerance").above(0);
  keys.add("max_step", max_step, "The longest controlled step; absent: end / 100").above(0);
  keys.add("save", save, "Times at which to save the fields").at_least(0);
  keys.add("save_every", save_every, "An interval at which to save them").above(0);
  keys.choice("method", method, {"auto", "exponential", "implicit"}, "The time stepper");
  keys.add("dealias", dealias, "Whether to drop the top third of the modes");
}

void Settings::apply_to(Problem& problem) const {
  if (step && tolerance) entry["step"].fail("give either step or tolerance");
  if (step && max_step) entry["max_step"].fail("applies only to controlled steps, but step is set");
  for (const char* key : {"step", "max_step"}) {
    if (entry[key] && end / entry[key].as<double>() > most_fixed_steps) {
      entry[key].fail(fmt::format("would take more than {:.0e} steps to reach the end", most_fixed_steps));
    }
  }
  if (save_every && end / *save_every > most_snapshots) {
    entry["save_every"].fail(fmt::format("would save more than {:.0e} snapshots", most_snapshots));
  }
  problem.method = method;
  problem.dealias = dealias;
  problem.fixed_step = step.value_or(0);
  problem.longest_step = max_step.value_or(end > 0 ? end / 100 : 1);
  problem.tolerance = tolerance.value_or(default_tolerance(problem, step.has_value()));
  if (!step && !tolerance) entry["tolerance"].fill({problem.tolerance});
  if (method == Method::Implicit && !problem.may_use_implicit()) {
    entry["method"].fail(
        problem.equations.noisy
            ? R"(the implicit method cannot take noise; use "auto")"
            : "the implicit method needs a gradient flow: fields that follow a free_energy, or one "
              R"(field whose rate is like lap(g(u) - lap(u)); use "auto")");
  }
}

double Settings::next_save(double time) const {
  const double after = time * (1 + same_time);
  double next = end;
  for (const double listed : save) {
    if (listed > after) next = std::min(next, listed);
  }
  if (save_every)
    next = std::min(next, to_fifteen_digits((std::floor(after / *save_every) + 1) * *save_every));
  return next < end * (1 - same_time) ? next : end;
}

std::size_t Settings::snapshot_count() const {
  const auto listed = std::ranges::count_if(save, [&](double time) { return time > 0 && time < end; });
  return 1 + listed + static_cast<std::size_t>(std::ceil(end / save_every.value_or(end > 0 ? end : 1)));
}

}  // namespace fieldwalk::spectral
