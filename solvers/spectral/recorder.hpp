#pragma once

#include <future>
#include <vector>

#include "models/phase_field/model.hpp"
#include "outputs/result_file.hpp"
#include "solvers/spectral/pipeline.hpp"

namespace fieldwalk::spectral {

/// Writes snapshots and series on the result's own thread, while the next steps run.
class Recorder {
 public:
  /// Declares them.
  Recorder(outputs::ResultFile& result, const phase_field::Model& model, const compute::Device& device,
           Precision precision, std::size_t snapshots);

  /// Of the trial solution. It waits only for the snapshot before.
  void add_snapshot(Pipeline& pipeline, double time);
  /// Rows of the stepper's log.
  void add_rows(std::vector<double> rows);
  /// Until the pipeline's cells may be used for something else.
  void wait() const;

 private:
  outputs::ResultFile& result_;
  compute::Device device_;
  compute::PinnedMemory staging_;
  std::shared_future<void> last_snapshot_;
  io::Type type_;
  outputs::Dataset times_;
  std::vector<outputs::Dataset> fields_;
  std::vector<std::pair<std::size_t, outputs::Dataset>> series_;  ///< With their columns in the log.
  std::size_t row_width_;
};

}  // namespace fieldwalk::spectral
