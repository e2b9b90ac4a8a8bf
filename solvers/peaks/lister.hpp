#pragma once

#include <span>

#include "solvers/peaks/design.hpp"

namespace fieldwalk::peaks {

/// The host's part of the search: it takes the device's candidates in order, settles `distance` where the
/// device could not, and flags peaks that disturb each other. What it lists is final.
class Lister {
 public:
  struct State {
    PeakList unsettled;            ///< Candidates that a later one could still suppress.
    PeakList listed;               ///< The last one waits for its successor's verdict.
    std::uint32_t fates_seen = 0;  ///< One bit for each Fate.
  };

  explicit Lister(const Design& design);

  void add(std::span<const Peak> peaks, std::span<const Shape> shapes);
  /// There are no more candidates.
  void finish();
  /// Gets ready for another trace, once all peaks have been taken.
  void reset() {
    state_.fates_seen = 0;
    is_finished_ = false;
  }
  /// Replaces `peaks` by those that are final and have not been taken.
  void take(PeakList& peaks);

  State& state() { return state_; }

 private:
  void settle(bool is_final);
  void list(std::span<const Peak> peaks, std::span<const Shape> shapes);
  void flag_pair(Peak& earlier, Peak& later) const;

  const Design& design_;
  bool has_level_;
  State state_;
  bool is_finished_ = false;
};

/// SciPy's rule: from the highest peak down, and from the earlier of equal ones, each that is left suppresses
/// those nearer than `distance`. Marks those ByDistance, and returns how many leading peaks are settled,
/// which is all of them if no more will follow.
std::size_t suppress_neighbours(std::span<Peak> peaks, std::int64_t distance, bool is_final);

}  // namespace fieldwalk::peaks
