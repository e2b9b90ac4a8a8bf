#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "outputs/job_queue.hpp"
#include "outputs/record.hpp"
#include "outputs/result_file.hpp"

namespace fieldwalk::outputs {

/// The insides of a ResultFile, shared by result_file.cpp and declarations.cpp.
struct ResultFile::Parts {
  using CounterName = std::pair<std::string, std::string>;

  /// Throws after `start()`. False on a reopened file, whose objects exist.
  bool may_create() const;
  const std::shared_ptr<StoredRows>& open_rows(const std::string& where);
  void open_slots();
  void write_counters();
  /// Writes a record whose rows and state are on the disk.
  void commit(Record next);
  void roll_back();

  std::shared_ptr<Store> store = std::make_shared<Store>();
  std::filesystem::path path;
  std::filesystem::path draft;         ///< Where a new file lies until it starts.
  std::optional<LockedFile> replaced;  ///< Keeps other runs off the file that this one will replace.
  bool reopened = false;
  bool started = false;

  std::map<std::string, std::shared_ptr<StoredRows>> datasets;
  std::array<std::optional<StoredRows>, 2> records, states;
  std::map<CounterName, std::shared_ptr<StoredRows>> row_counters;
  std::map<CounterName, std::int64_t> changed_counters;
  Record last;
  JobQueue jobs;
};

}  // namespace fieldwalk::outputs
