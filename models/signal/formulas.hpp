#pragma once

#include "frameworks/formula/text.hpp"
#include "inputs/entry.hpp"
#include "models/signal/search.hpp"

namespace fieldwalk::signal {

/// The filter whose output is a formula of the sample `x`, the deck's names and scalar data.
filters::Pointwise pointwise_formula(const formula::Text& text, const inputs::Entry& entry);

/// A peak's energy as a formula of its columns in the table.
class Calibration {
 public:
  Calibration(const formula::Text& text, const inputs::Entry& entry, const Search& search);

  const std::vector<std::string>& columns() const { return columns_; }
  /// The energies of some peaks, from their values in each of those columns.
  std::vector<double> operator()(std::vector<std::vector<double>> values) const {
    return evaluate_(std::move(values));
  }

 private:
  std::vector<std::string> columns_;
  std::function<std::vector<double>(std::vector<std::vector<double>>)> evaluate_;
};

}  // namespace fieldwalk::signal
