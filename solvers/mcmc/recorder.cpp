#include "solvers/mcmc/recorder.hpp"

namespace fieldwalk::mcmc {

std::size_t Recorder::device_bytes(const pdf::Target& target, const Layout& layout) {
  return 2 * Ensemble::record_capacity(target, layout) * Ensemble::draw_bytes(target, layout);
}

Recorder::Recorder(compute::Device device, const pdf::Target& target, const Layout& layout,
                   outputs::ResultFile& result, outputs::ChainWriter& chain)
    : device_(std::move(device)), target_(target), layout_(layout), result_(result), chain_(chain) {
  const std::size_t bytes = device_bytes(target, layout) / batches_.size();
  for (Batch& batch : batches_)
    batch = {device_.allocate_bytes(bytes, "the draws"), device_.allocate_pinned(bytes)};
}

Recorder::~Recorder() {
  for (const Batch& batch : batches_) {
    if (batch.stored.valid()) batch.stored.wait();
  }
}

template <class Real>
void Recorder::append(std::span<const Real> draws, std::size_t count) const {
  const std::size_t rows = count * layout_.walkers;
  const std::size_t parameters = rows * target_.parameter_columns;
  const std::size_t derived = rows * target_.derived_columns;
  chain_.append(draws.first(parameters), draws.subspan(parameters, derived),
                draws.subspan(parameters + derived, rows));
}

void Recorder::store(const Ensemble& ensemble, std::size_t count) {
  std::swap(batches_[0], batches_[1]);
  Batch& batch = batches_[0];
  if (batch.stored.valid()) batch.stored.get();
  ensemble.present(count, batch.on_device);
  const std::span<std::byte> bytes =
      batch.on_host.bytes().first(count * Ensemble::draw_bytes(target_, layout_));
  const compute::Event arrived = device_.start_download(batch.on_device, bytes, 0, device_.mark());
  batch.stored = result_.in_background([this, arrived, count, draws = batch.on_host] {
    arrived.wait();
    if (count == 0) return;
    layout_.precision == Precision::Double ? append<double>(draws.as<double>(), count)
                                           : append<float>(draws.as<float>(), count);
  });
}

}  // namespace fieldwalk::mcmc
