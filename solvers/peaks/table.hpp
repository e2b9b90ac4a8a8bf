#pragma once

#include <functional>

#include "models/signal/model.hpp"
#include "outputs/result_file.hpp"
#include "solvers/peaks/design.hpp"

namespace fieldwalk::peaks {

/// The columns of /peaks in a result, and the spectrum made from them.
class Table {
 public:
  /// What the summary needs, kept up as rows are added.
  struct Totals {
    std::int64_t count = 0;
    std::array<std::int64_t, 5> flagged{};
    std::int64_t in_spectrum = 0;
  };

  Table(const signal::Model& model, const Design& design, outputs::ResultFile& result);

  /// Counts the peaks, and writes them in the background.
  void append(PeakList list);
  /// Bins the rows written, block by block.
  void write_spectrum();
  Totals& totals() { return totals_; }

 private:
  struct Column {
    std::string name;
    outputs::Dataset dataset;
    std::function<void(const outputs::Dataset&, const PeakList&)> append;
    std::function<std::vector<double>(const PeakList&)> values;
  };

  template <class Value>
  void add_column(const std::string& name, Value value);
  void add_shape_columns();
  void add_energy_column(const signal::Calibration& calibration);
  std::size_t expected_rows() const;
  /// Visits the energies, or else the heights, of the rows that no flag excludes.
  void for_energies(const std::function<void(double)>& visit) const;
  signal::Interval spectrum_range() const;

  const signal::Model& model_;
  const Design& design_;
  outputs::ResultFile& result_;
  std::vector<Column> columns_;
  outputs::Dataset energy_, flags_, edges_, counts_;
  Totals totals_;
};

}  // namespace fieldwalk::peaks
