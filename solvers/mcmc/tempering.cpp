#include "solvers/mcmc/tempering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frameworks/random/ranlux.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::uint32_t swap_streams = 2;

/// Grows with the rate at which two rungs refuse swaps, and adds up along a ladder.
double separation(const Walkers& cold, const Walkers& hot, double beta_gap) {
  double accepted = 0;
  for (std::size_t w = 0; w < cold.size(); ++w) {
    accepted += std::exp(
        std::min(0.0, beta_gap * (hot.log_likelihoods[(w + 1) % hot.size()] - cold.log_likelihoods[w])));
  }
  return std::atanh(std::fmin(1 - accepted / static_cast<double>(cold.size()), 0.9999)) + 1e-6;
}

}  // namespace

compute::Source Tempering::source(Precision precision) {
  return compute::Source("tempering", precision).include("mcmc/swap.cl");
}

std::size_t Tempering::device_bytes(const Layout& layout) {
  return 8 * (layout.all_walkers() + random::words_per_stream * layout.walkers);
}

Tempering::Tempering(const compute::Device& device, Ensemble& ensemble, std::uint64_t seed)
    : ensemble_(ensemble) {
  const Layout& layout = ensemble.layout();
  swap_ = device.build(source(layout.precision)).kernel("swap_walkers");
  launch_ = compute::Launch::covering(layout.walkers, 32);
  streams_ = random::upload_streams(device, {seed, swap_streams}, 0, layout.walkers);
  references_ = device.allocate_real(layout.temperatures, device.info().wide_precision(), "the temperatures");
  ratio_sums_ =
      device.allocate_real(layout.all_walkers(), device.info().wide_precision(), "the temperatures");
  references_.zero();
  ratio_sums_.zero();
  ensemble.after_each_grouping([this] { swap(); });
}

void Tempering::swap() {
  if (ensemble_.betas().size() == 1) return;
  const WalkerBuffers& walkers = ensemble_.buffers();
  const auto count = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
  swap_(launch_, count(ensemble_.layout().walkers), count(ensemble_.betas().size()),
        count(ensemble_.dimension()), walkers.betas, references_, walkers.positions, walkers.log_priors,
        walkers.log_likelihoods, streams_, ratio_sums_);
  sweeps_ += 1;
}

void Tempering::begin(bool has_proper_prior) {
  const std::vector<double> cold = ensemble_.walkers().positions;
  const double ratio = 1 + 2 / std::sqrt(static_cast<double>(ensemble_.dimension()));
  std::vector<double> betas;
  std::vector<double> positions;
  for (std::size_t t = 0; t < ensemble_.layout().temperatures; ++t) {
    betas.push_back(std::pow(ratio, -static_cast<double>(t)));
    positions.insert(positions.end(), cold.begin(), cold.end());
  }
  if (has_proper_prior) betas.back() = 0;
  ensemble_.set_betas(betas);
  ensemble_.place(positions);
}

void Tempering::adapt_ladder() {
  const std::vector<Walkers> rungs = ensemble_.populations();
  const std::vector<double> old = ensemble_.betas();
  std::vector<double> distances{0};
  for (std::size_t t = 1; t < old.size(); ++t)
    distances.push_back(distances.back() + separation(rungs[t - 1], rungs[t], old[t - 1] - old[t]));
  std::vector<double> betas = old;
  for (std::size_t t = 1; t + 1 < old.size(); ++t) {
    const double wanted = distances.back() * static_cast<double>(t) / static_cast<double>(old.size() - 1);
    const std::size_t next = std::ranges::upper_bound(distances, wanted) - distances.begin();
    const double part = (wanted - distances[next - 1]) / (distances[next] - distances[next - 1]);
    const double placed =
        old[next - 1] * (old[next] > 0 ? std::pow(old[next] / old[next - 1], part) : 1 - part);
    // Going half of the way damps the noise of one snapshot.
    betas[t] = std::sqrt(old[t] * placed);
  }
  ensemble_.set_betas(betas);
}

void Tempering::clear_sums() {
  std::vector<double> references;
  for (const Walkers& rung : ensemble_.populations())
    references.push_back(std::ranges::max(rung.log_likelihoods));
  references_.write(references);
  ratio_sums_.zero();
  sweeps_ = 0;
}

Evidence Tempering::evidence() const {
  const Layout& layout = ensemble_.layout();
  const std::vector<double>& betas = ensemble_.betas();
  const std::vector<double> references = references_.read();
  const std::vector<double> sums = ratio_sums_.read();
  // Entry e leaves out ensemble e; the last leaves out none.
  std::vector<double> estimates(layout.ensembles + 1);
  for (std::size_t t = 1; t < betas.size(); ++t) {
    const double* rung = &sums[t * layout.walkers];
    const double total = std::accumulate(rung, rung + layout.walkers, 0.0);
    for (std::size_t e = 0; e < estimates.size(); ++e) {
      const std::size_t first = layout.first_walker(e);
      const std::size_t end = std::min(layout.first_walker(e + 1), layout.walkers);
      const auto terms = static_cast<double>(sweeps_ * (layout.walkers - (end - first)));
      estimates[e] += std::log((total - std::accumulate(rung + first, rung + end, 0.0)) / terms) +
                      (betas[t - 1] - betas[t]) * references[t];
    }
  }
  double squares = 0;
  for (const double estimate : estimates) squares += std::pow(estimate - estimates.back(), 2);
  return {estimates.back(), std::sqrt(squares * (1 - 1 / static_cast<double>(layout.ensembles)))};
}

void Tempering::state(outputs::State& state) {
  state.value("tempering/sweeps", sweeps_);
  state.buffer("tempering/streams", streams_);
  state.buffer("tempering/references", references_);
  state.buffer("tempering/ratio_sums", ratio_sums_);
}

}  // namespace fieldwalk::mcmc
