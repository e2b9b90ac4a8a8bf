#pragma once

#include <array>
#include <future>

#include "outputs/chain.hpp"
#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

/// Carries draws from the device to the result while later steps run. Two batches can be on their way.
class Recorder {
 public:
  static std::size_t device_bytes(const pdf::Target& target, const Layout& layout);

  Recorder(compute::Device device, const pdf::Target& target, const Layout& layout,
           outputs::ResultFile& result, outputs::ChainWriter& chain);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Stores the ensemble's latest `count` records. It waits for the batch before last, even one with no
  /// records, which keeps the device's queue short.
  void store(const Ensemble& ensemble, std::size_t count);

 private:
  struct Batch {
    compute::Memory on_device;
    compute::PinnedMemory on_host;
    std::shared_future<void> stored;
  };

  template <class Real>
  void append(std::span<const Real> draws, std::size_t count) const;

  compute::Device device_;
  const pdf::Target& target_;
  Layout layout_;
  outputs::ResultFile& result_;
  outputs::ChainWriter& chain_;
  std::array<Batch, 2> batches_;
};

}  // namespace fieldwalk::mcmc
