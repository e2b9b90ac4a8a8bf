#include "solvers/multigrid/multigrid.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::multigrid {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double default_tolerance = 1e-10;
constexpr double flux_tolerance = 1e-6;

}  // namespace

Multigrid::Multigrid(const compute::Device& device, const Medium& medium, const Settings& settings)
    : settings_(settings),
      equation_(device, medium, cycle_precision(medium)),
      iteration_(medium.is_uniform() ? make_uniform_cycles(equation_, settings.cycle)
                                     : make_conjugate_gradients(equation_, settings.cycle)),
      totals_(device.allocate_pinned(equation_.tallies.totals().bytes())) {}

Precision Multigrid::cycle_precision(const Medium& medium) {
  const grid::Grid& grid = medium.grid;
  double finest = grid.spacing[0], longest = 0;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    finest = std::min(finest, grid.spacing[axis]);
    longest = std::max(longest, grid.length(axis));
  }
  const double condition =
      medium.greatest_conductivity / medium.least_conductivity * std::pow(longest / finest, 2);
  const double reaction = medium.absorption * finest * finest / medium.greatest_conductivity;
  const bool fits = condition < (medium.is_uniform() ? 1e9 : 1e11) && reaction < 1e20 &&
                    (reaction == 0 || reaction > 1e-12);
  return fits ? Precision::Single : Precision::Double;
}

std::optional<std::size_t> Multigrid::find_unbalanced(const Load& load, const compute::Buffer<double>& scale,
                                                      double limit) {
  return iteration_->has_floating_parts() ? iteration_->find_unbalanced(load.source, scale, limit)
                                          : std::nullopt;
}

Course Multigrid::start(const Load& load) {
  if (iteration_->has_floating_parts()) iteration_->remove_means(load.source);
  is_preconditioned_ = false;
  Course course;
  equation_.residual(load, course.scale, iteration_->residual());
  const Tally first = equation_.tallies.read(ResidualSlot)[ResidualSlot];
  course.right_side = std::sqrt(first.sums[0]);
  const double largest = first.maxima[0];
  if (first.sums[1] == 0 || largest == 0) {
    course.residual = 0;
    course.outcome = Outcome::Converged;
  } else if (largest < 1e-12 || largest > 1e12) {
    course.scale = 1 / largest;
    equation_.residual(load, course.scale, iteration_->residual());
  }
  return course;
}

void Multigrid::resume(const Load& load, Course& course) {
  is_preconditioned_ = false;
  if (iteration_->has_floating_parts()) iteration_->remove_means(load.source);
  if (course.outcome == Outcome::OutOfIterations && course.iterations < settings_.max_iterations)
    course.outcome = Outcome::Running;
  equation_.residual(load, course.scale, iteration_->residual());
}

void Multigrid::step(const Load& load, Course& course) {
  if (!is_preconditioned_) iteration_->precondition(course.iterations == 0);
  iteration_->correct(load.u, course.scale, course.iterations == 0, course.alignment);
  equation_.residual(load, course.scale, iteration_->residual());
  equation_.tallies.finish(ResidualSlot, 2);
  const compute::Device& device = equation_.device;
  const compute::Event arrival =
      device.start_download(equation_.tallies.totals(), totals_.bytes(), 0, device.mark());
  // Far from the goal, the device starts on the next iteration while the host judges this one.
  is_preconditioned_ = course.residual > 50 * settings_.tolerance.value_or(default_tolerance);
  if (is_preconditioned_) iteration_->precondition(false);
  arrival.wait();
  const std::span<const Tally> totals = totals_.as<Tally>();
  ++course.iterations;
  course.residual = std::sqrt(totals[ResidualSlot].sums[0]) / course.right_side;
  course.alignment = totals[AlignmentSlot].sums[0];
  const auto [largest_change, largest_value] = totals[ChangeSlot].maxima;
  const double change = largest_change == 0 ? 0 : largest_change / largest_value;
  course.idle_iterations = change < course.least_change ? 0 : course.idle_iterations + 1;
  course.least_change = std::min(course.least_change, change);

  course.outcome = judge(load, course, totals[ResidualSlot], change);
  if (course.outcome == Outcome::Running && course.iterations >= settings_.max_iterations) {
    audit(load, course);
    course.outcome = Outcome::OutOfIterations;
  }
  const bool is_final = course.outcome == Outcome::Converged || course.outcome == Outcome::BelowFloor;
  if (is_final && iteration_->has_floating_parts()) iteration_->remove_means(load.u);
}

Course Multigrid::solve(const Load& load) {
  Course course = start(load);
  while (course.outcome == Outcome::Running) step(load, course);
  return course;
}

Load Multigrid::remainder(const Load& load) const {
  Load rest = {equation_.device.allocate<double>(load.u.size(), "the solution's remainder"),
               equation_.wide_residual(load),
               equation_.device.allocate<double>(load.wall_values.size(), "the walls")};
  rest.u.zero();
  rest.wall_values.zero();
  return rest;
}

void Multigrid::audit(const Load& load, Course& course) const {
  course.audit = equation_.audit(load);
  course.floor = course.right_side > 0 ? epsilon * course.audit.size / course.right_side : 0;
}

// A small residual is not enough: a few large rows can dominate |b|. By the maximum principle the sum of |r|
// bounds the error of every flux, so that must be small too, unless u has stopped changing.
// `change` is the last correction relative to u.
Outcome Multigrid::judge(const Load& load, Course& course, const Tally& residual, double change) const {
  if (!std::isfinite(course.residual)) return Outcome::Diverged;
  const double tolerance = settings_.tolerance.value_or(default_tolerance);
  const bool is_met = course.residual <= tolerance && change <= std::sqrt(tolerance);
  const bool is_settled = change <= 16 * epsilon || (course.idle_iterations >= 8 && change <= 1e-8);
  if (!is_met && !is_settled && change > default_tolerance) return Outcome::Running;

  // The sources are part of the throughput, and often enough of it to spare the audit.
  const auto [squares, residual_sum, source_sum] = residual.sums;
  if (is_met && residual_sum <= flux_tolerance * source_sum) return Outcome::Converged;
  audit(load, course);
  const double allowance = flux_tolerance * course.audit.throughput;
  const bool has_good_fluxes = residual_sum <= std::max(allowance, tolerance * course.audit.throughput);
  const bool is_at_floor = course.residual <= course.floor;
  const bool is_small = is_met || (is_at_floor && !settings_.tolerance);
  const bool is_balanced =
      std::abs(course.audit.imbalance) <= std::max(allowance, 16 * epsilon * course.audit.rounding);
  if (is_small && is_balanced && (has_good_fluxes || is_settled)) return Outcome::Converged;
  return is_settled && is_at_floor && !is_small ? Outcome::BelowFloor : Outcome::Running;
}

}  // namespace fieldwalk::multigrid
