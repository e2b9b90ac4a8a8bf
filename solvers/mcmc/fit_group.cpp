#include "solvers/mcmc/fit_group.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/chain/verdict.hpp"
#include "frameworks/support/parallel.hpp"
#include "solvers/mcmc/geometry.hpp"
#include "solvers/mcmc/population.hpp"
#include "solvers/mcmc/summary.hpp"

namespace fieldwalk::mcmc {
namespace {

/// Enough draws for the target even when they are still somewhat correlated.
std::size_t draws_per_window(const Settings& settings) {
  if (settings.steps && settings.thin) return *settings.steps / *settings.thin;
  const auto wanted =
      static_cast<std::size_t>(std::max(40.0, 2.5 * settings.ess / static_cast<double>(settings.walkers)));
  return std::min(wanted, settings.steps.value_or(wanted));
}

}  // namespace

std::size_t FitGroup::size_for(const Problem& problem, const compute::DeviceInfo& device) {
  constexpr std::size_t host_bytes = 640 << 20;
  const std::size_t fit_bytes =
      draws_per_window(problem.settings) * Ensemble::draw_bytes(problem.target, problem.layout) +
      problem.target.constants.bytes();
  // A GPU's last few slow fits take as long as a full group, so its groups are several times what fills it.
  const std::size_t to_fill = device.compute_units * (device.is_gpu ? 2560 : 512) / problem.layout.walkers;
  return std::max<std::size_t>(1, std::min({to_fill, host_bytes / fit_bytes, problem.model.batch.fits()}));
}

std::size_t FitGroup::device_bytes(const Problem& problem) {
  return Ensemble::record_capacity(problem.target, problem.layout) *
         Ensemble::draw_bytes(problem.target, problem.layout);
}

FitGroup::FitGroup(const compute::Device& device, const Problem& problem)
    : problem_(problem),
      ensemble_(device, problem.target, problem.layout, problem.possible_moves, problem.seed),
      presented_(device.allocate_bytes(device_bytes(problem), "the draws"), problem.layout.precision),
      parameters_(problem.layout.fits),
      derived_(problem.layout.fits) {}

void FitGroup::start(std::size_t first_fit, std::vector<FitResult>& results) {
  const std::size_t words = problem_.target.constants.bytes() / sizeof(std::uint64_t);
  std::vector<formula::Values> data(results.size());
  std::vector<std::uint64_t> constants(results.size() * words);
  parallel_for(results.size(), [&](std::size_t fit) {
    data[fit] = problem_.model.batch.data_of(first_fit + fit);
    std::ranges::copy(problem_.target.constants.words(data[fit]), &constants[fit * words]);
  });
  ensemble_.load(constants, first_fit);
  const std::vector<std::vector<double>> failures = start_walkers(ensemble_, problem_.model, data);
  std::vector<double> betas = ensemble_.betas();
  for (std::size_t fit = 0; fit < results.size(); ++fit) {
    if (failures[fit].empty()) continue;
    betas[fit] = -1;
    results[fit].doubt = "its density is zero or NaN at every start tried; check its data";
  }
  ensemble_.set_betas(betas);
}

std::vector<FitResult> FitGroup::run(std::size_t first_fit, std::size_t count) {
  const Settings& settings = problem_.settings;
  std::vector<FitResult> results(count);
  start(first_fit, results);
  for (Annealing annealing(ensemble_, problem_.annealing_options()); !annealing.is_done();)
    annealing.advance(problem_.burn_in_limit());
  const std::size_t settled =
      std::min(problem_.burn_in_limit(), ensemble_.steps_taken() + 8 * mixing_steps(ensemble_.dimension()));
  for (int half = 2; half > 0; --half) {
    ensemble_.advance((settings.burn_in.value_or(settled) - ensemble_.steps_taken()) / half);
    if (half == 2) free_stragglers();
  }

  const std::size_t draws = draws_per_window(settings);
  std::size_t thin = settings.steps ? settings.thin.value_or(*settings.steps / draws)
                                    : settings.thin.value_or(10 + 4 * ensemble_.dimension());
  for (std::size_t sampled = 0;; thin *= 2) {
    record_window(draws, thin);
    sampled += draws * thin;
    std::vector<double> betas = ensemble_.betas();
    parallel_for(count, [&](std::size_t fit) {
      if (betas[fit] < 0) return;
      results[fit] = judge(fit, draws, thin);
      if (results[fit].doubt.empty()) betas[fit] = -1;
    });
    if (settings.steps || std::ranges::max(betas) < 0 || sampled + 2 * draws * thin > settings.max_steps)
      return results;
    ensemble_.set_betas(betas);
    free_stragglers();
  }
}

void FitGroup::free_stragglers() {
  const std::vector<Walkers> populations = ensemble_.populations();
  std::vector<std::vector<bool>> marks(populations.size());
  parallel_for(marks.size(), [&](std::size_t fit) {
    if (ensemble_.betas()[fit] > 0)
      marks[fit] = find_stragglers(populations[fit], populations[fit].log_densities());
  });
  replace_walkers(ensemble_, populations, marks);
}

void FitGroup::record_window(std::size_t draws, std::size_t thin) {
  const Layout& layout = problem_.layout;
  const pdf::Target& target = problem_.target;
  for (std::size_t fit = 0; fit < layout.fits; ++fit) {
    parameters_[fit].clear();
    derived_[fit].clear();
  }
  for (Cadence cadence{thin}; cadence.done < draws * thin;) {
    const std::size_t count = ensemble_.advance_recording(draws * thin - cadence.done, cadence);
    ensemble_.present(count, presented_);
    block_.resize(count * layout.recorded_walkers() * (target.parameter_columns + target.derived_columns));
    presented_.read(block_);
    const double* derived = block_.data() + count * layout.recorded_walkers() * target.parameter_columns;
    parallel_for(count > 0 ? ensemble_.betas().size() : 0, [&](std::size_t fit) {
      const auto extend = [&](std::vector<double>& chain, const double* all, std::size_t size) {
        chain.reserve(draws * size);
        for (std::size_t run = fit; run < count * layout.fits; run += layout.fits)
          chain.insert(chain.end(), all + run * size, all + (run + 1) * size);
      };
      if (ensemble_.betas()[fit] < 0) return;
      extend(parameters_[fit], block_.data(), layout.walkers * target.parameter_columns);
      extend(derived_[fit], derived, layout.walkers * target.derived_columns);
    });
  }
}

FitResult FitGroup::judge(std::size_t fit, std::size_t draws, std::size_t thin) const {
  const auto view = [&](const std::vector<double>& values, std::size_t columns) {
    return io::Array::view({draws, problem_.layout.walkers, columns}, io::Type::Float64, values.data());
  };
  const io::Array nothing({0}, std::vector<double>());
  const analysis::Chain chain{{problem_.stored.chain_layout(problem_.layout), draws, thin,
                               view(parameters_[fit], problem_.target.parameter_columns),
                               view(derived_[fit], problem_.target.derived_columns), nothing, nothing},
                              circles_of(problem_.model)};
  FitResult result{analysis::estimate(chain), thin};
  const auto doubt = gravest_doubt(result.estimates, chain, problem_.settings.ess);
  if (doubt) result.doubt = doubt->reason;
  return result;
}

}  // namespace fieldwalk::mcmc
