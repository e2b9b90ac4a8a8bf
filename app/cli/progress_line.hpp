#pragma once

#include <string>

#include "solvers/driver/solver.hpp"
#include "solvers/driver/stopwatch.hpp"

namespace fieldwalk::cli {

/// Shows progress on standard error: one line that is redrawn on a terminal, and ever rarer lines in a log.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void update(const driver::Progress& progress);
  void message(const std::string& text);
  void clear();

 private:
  /// How much was done at some time.
  struct Mark {
    double seconds = 0;
    double done = 0;
  };
  std::string describe(const driver::Progress& progress, const Mark& now) const;

  bool on_terminal_;
  bool visible_ = false;
  driver::Stopwatch since_start_;
  double next_line_;
  std::string phase_;
  bool has_marks_ = false;
  Mark older_, newer_;  ///< The rate is taken since `older_`.
};

}  // namespace fieldwalk::cli
