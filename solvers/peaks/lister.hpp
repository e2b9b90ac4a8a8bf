#pragma once

#include <functional>
#include <span>

#include "solvers/peaks/design.hpp"

namespace fieldwalk::peaks {

/// The host's part of the search: it takes the device's candidates in order, settles `distance` where the
/// device could not, and flags peaks that disturb each other.
class Lister {
 public:
  /// Takes the next final peaks, with their shapes if the search has any. The spans last for the call.
  using Sink = std::function<void(std::span<const Peak>, std::span<const Shape>)>;

  struct State {
    PeakList unsettled;            ///< Candidates that a later one could still suppress.
    PeakList last;                 ///< The latest peak, whose flags wait for the next one.
    std::uint32_t fates_seen = 0;  ///< One bit for each Fate.
  };

  Lister(const Design& design, Sink sink);

  /// With no `distance`, these are all Kept, and flagged among themselves.
  void add(std::span<Peak> peaks, std::span<const Shape> shapes);
  /// There are no more candidates. Another trace may follow.
  void finish();

  State& state() { return state_; }

 private:
  void settle(bool is_final);
  void flag_pair(Peak& earlier, const Shape* first, Peak& later, const Shape* second) const;
  void list(std::span<Peak> peaks, std::span<const Shape> shapes);
  void release_last();

  std::int64_t distance_;
  PairRules rules_;
  Sink sink_;
  State state_;
};

/// SciPy's rule: from the highest peak down, and from the earlier of equal ones, each that is left suppresses
/// those nearer than `distance`. Marks those ByDistance, and returns how many leading peaks are settled,
/// which is all of them if no more will follow.
std::size_t suppress_neighbours(std::span<Peak> peaks, std::int64_t distance, bool is_final);

}  // namespace fieldwalk::peaks
