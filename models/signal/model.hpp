#pragma once

#include "inputs/deck.hpp"
#include "models/signal/formulas.hpp"
#include "models/signal/trace.hpp"

namespace fieldwalk::signal {

/// A deck's [spectrum].
struct SpectrumSettings {
  std::size_t bins = 4096;
  std::optional<Interval> range;           ///< Absent: from the least value to the greatest.
  std::optional<Calibration> calibration;  ///< Absent: the spectrum is of heights.
  unsigned excluded_flags = 0;
};

/// A peaks deck, read and checked.
struct Model {
  explicit Model(inputs::Deck& deck);

  Trace trace;
  Search search;
  std::int64_t chunk_samples = 0;
  SpectrumSettings spectrum;
};

}  // namespace fieldwalk::signal
