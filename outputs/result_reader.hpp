#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "frameworks/io/array.hpp"
#include "outputs/report.hpp"

namespace fieldwalk::outputs {

struct Record;

/// A result as of its last checkpoint, whether the run is finished, running or was killed. It takes no lock
/// and writes nothing. A foreign or damaged file is an InputError.
class ResultReader {
 public:
  explicit ResultReader(const std::filesystem::path& path);

  /// A run that was killed is `Interrupted`.
  const Report& report() const;
  /// What the driver noted with the checkpoint.
  const Json& notes() const;

  bool contains(const std::string& path) const;
  /// The rows of a dataset that the checkpoint counts, for reading in blocks.
  io::Array array(const std::string& path) const;
  /// The paths of the datasets below a group, from there, in alphabetical order.
  std::vector<std::string> datasets_in(const std::string& group) const;
  bool has_attribute(const std::string& object, const std::string& name) const;
  std::vector<double> number_attribute(const std::string& object, const std::string& name) const;
  std::string text(const std::string& path) const;
  std::string text_attribute(const std::string& object, const std::string& name) const;
  std::int64_t integer_attribute(const std::string& object, const std::string& name) const;

 private:
  friend class ResultFile;
  struct Contents;
  using Counters = std::map<std::pair<std::string, std::string>, std::int64_t>;
  ResultReader(std::int64_t open_file, const Record& record, const Counters& changed_counters);

  std::shared_ptr<const Contents> contents_;
};

/// Whether a file says that it is a result, whatever its condition.
bool is_result(const std::filesystem::path& path);
/// Whether it is a sound HDF5 file that another program wrote.
bool is_foreign_hdf5(const std::filesystem::path& path);

}  // namespace fieldwalk::outputs
