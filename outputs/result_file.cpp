// The members of ResultFile that steer a file through its life.

#include "outputs/result_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "frameworks/support/error.hpp"
#include "outputs/result_parts.hpp"

namespace fieldwalk::outputs {

using io::hdf5::check;
using io::hdf5::Handle;

namespace {

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::filesystem::rename(from, to);
  if (const int folder = open(to.parent_path().c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

}  // namespace

bool ResultFile::Parts::may_create() const {
  if (started) throw std::logic_error("a result's objects must be declared before it starts");
  io::hdf5::silence();
  if (!reopened) store->reserve(0);
  return !reopened;
}

const std::shared_ptr<StoredRows>& ResultFile::Parts::open_rows(const std::string& where) {
  if (!datasets.contains(where))
    datasets.emplace(where, std::make_shared<StoredRows>(store, where, last.rows[where]));
  return datasets.at(where);
}

void ResultFile::Parts::open_slots() {
  for (const int slot : {0, 1}) {
    records[slot].emplace(store, slot_path(slot, "record"), 0);
    states[slot].emplace(store, slot_path(slot, "state"), 0);
  }
}

/// An integer is overwritten where it lies, in one write; adding or resizing an attribute would not be safe.
void ResultFile::Parts::write_counters() {
  for (const auto& [name, counted] : row_counters) {
    changed_counters[name] = static_cast<std::int64_t>(counted->rows());
  }
  for (const auto& [name, value] : std::exchange(changed_counters, {})) {
    const Handle object(H5Oopen(store->file, name.first.c_str(), H5P_DEFAULT), "open " + name.first);
    const Handle attribute(H5Aopen(object, name.second.c_str(), H5P_DEFAULT), "open " + name.second);
    check(H5Awrite(attribute, H5T_NATIVE_INT64, &value), "write " + name.second);
  }
}

void ResultFile::Parts::commit(Record next) {
  next.generation = last.generation + 1;
  next.slot = 1 - last.slot;
  std::string line = next.encode();
  // Whole pages, so that the dataset's extent seldom changes with the digits of a timing.
  line.resize((line.size() / Store::page_bytes + 1) * Store::page_bytes);
  records[next.slot]->write(0, io::Type::UInt8, line.data(), line.size(), /*reserve=*/false);
  last = std::move(next);
  started ? store->sync() : store->flush();
}

void ResultFile::Parts::roll_back() {
  jobs.drain();
  changed_counters.clear();
  for (const auto& [where, rows] : datasets) rows->roll_back(last.rows[where]);
}

ResultFile::ResultFile(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
ResultFile::ResultFile(ResultFile&&) noexcept = default;

ResultFile ResultFile::create(const std::filesystem::path& path, bool replace) {
  ResultFile result(std::make_unique<Parts>());
  Parts& parts = *result.parts_;
  parts.path = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  if (std::filesystem::is_directory(parts.path)) throw InputError({path.string()}, "this is a folder");
  if (std::filesystem::exists(parts.path) && !is_result(parts.path)) {
    throw InputError({path.string()}, "this file is not a fieldwalk result, so it is never replaced");
  }
  const auto draft = parts.path.parent_path() / ("." + parts.path.filename().string() + ".draft");
  parts.store->disk.emplace(draft, path, true);
  parts.draft = draft;
  if (std::filesystem::exists(parts.path)) {
    parts.replaced.emplace(parts.path, path, false);
    if (!replace) {
      throw InputError({path.string()},
                       "this result exists; continue it with `fieldwalk resume`, choose another name with "
                       "-o, or replace it with --force");
    }
  }
  parts.store->create(draft);
  return result;
}

ResultFile ResultFile::in_memory() {
  ResultFile result(std::make_unique<Parts>());
  result.parts_->store->create_in_memory();
  return result;
}

ResultFile ResultFile::reopen(const std::filesystem::path& path) {
  ResultFile result(std::make_unique<Parts>());
  Parts& parts = *result.parts_;
  parts.reopened = true;
  parts.store->disk.emplace(path, path, false);
  try {
    parts.store->open(path);
    const std::vector<Record> records = Record::read(parts.store->file);
    const auto sound = std::find_if(records.begin(), records.end(), [&](const Record& record) {
      return record.state_slot < 0 ||
             state_is_sound(io::hdf5::open_array(parts.store->file, slot_path(record.state_slot, "state")),
                            record.state);
    });
    if (sound == records.end()) throw io::hdf5::Error("no checkpoint matches its checksums");
    parts.last = *sound;
    parts.last.generation = records.front().generation;
    parts.open_slots();
    for (const auto& entry : sound->rows) parts.open_rows(entry.first);
  } catch (const io::hdf5::Error& error) {
    parts.store->file = {};
    throw InputError({path.string()}, std::string("this result is damaged: ") + error.what());
  }
  return result;
}

ResultFile::~ResultFile() {
  if (!parts_) return;
  try {
    parts_->jobs.drain();
    if (parts_->draft.empty()) {
      close();
    } else {
      parts_->store->file = {};
      std::filesystem::remove(parts_->draft);
    }
  } catch (const std::exception&) {
    // The file stays as a kill would leave it.
    return;
  }
}

void ResultFile::start(const Report& report, const Json& notes) {
  Parts& parts = *parts_;
  wait();
  if (parts.reopened) {
    parts.started = true;
    return amend(report, notes);
  }
  attribute("/", "format", "fieldwalk");
  attribute("/", "format_version", format_version);
  text("/status", name_of(report.status), 16);
  for (const int slot : {0, 1}) {
    StoredRows::create(*parts.store, slot_path(slot, "record"), io::Type::UInt8, {}, 2 * Store::page_bytes,
                       0);
    StoredRows::create(*parts.store, slot_path(slot, "state"), io::Type::UInt8, {}, 64 * Store::page_bytes,
                       0);
  }
  parts.open_slots();
  // With no state to restore, a resumed run starts afresh, so this record counts no rows.
  parts.commit({.report = report, .notes = notes, .rows = parts.last.rows});
  parts.started = true;
  if (!parts.store->disk) return;

  // The draft is opened as a killed file would be, and only then takes the result's name.
  parts.store->close();
  parts.store->open(parts.draft);
  for (const auto& entry : parts.datasets) entry.second->open();
  parts.open_slots();
  parts.store->sync();
  rename_durably(parts.draft, parts.path);
  parts.draft.clear();
  parts.replaced.reset();
}

void ResultFile::set_counter(const std::string& object, const std::string& name, std::int64_t value) {
  const std::scoped_lock lock(parts_->store->mutex);
  parts_->changed_counters[{object, name}] = value;
}

std::shared_future<void> ResultFile::in_background(std::function<void()> job) {
  return parts_->jobs.push(std::move(job));
}

void ResultFile::wait(std::nothrow_t /*ignore_errors*/) {
  if (parts_) parts_->jobs.drain();
}

void ResultFile::wait() {
  if (const std::exception_ptr error = parts_->jobs.drain()) std::rethrow_exception(error);
}

ResultReader ResultFile::reader() {
  wait();
  Record now = parts_->last;
  for (const auto& [path, rows] : parts_->datasets) now.rows[path] = rows->rows();
  return {parts_->store->file, now, parts_->changed_counters};
}

bool ResultFile::restore(const std::function<void(State&)>& visit) {
  const Record& last = parts_->last;
  if (last.state_slot < 0) return false;
  load_state(io::hdf5::open_array(parts_->store->file, slot_path(last.state_slot, "state")), last.state,
             visit);
  return true;
}

void ResultFile::checkpoint(const std::function<void(State&)>& visit, const std::function<Report()>& report,
                            const Json& notes) {
  Parts& parts = *parts_;
  wait();
  Record next{.state_slot = parts.last.state_slot == 0 ? 1 : 0};
  next.state = save_state(*parts.states[next.state_slot], visit);
  wait();
  for (const auto& [path, rows] : parts.datasets) {
    if (!rows->has_whole_rows()) throw std::logic_error("a checkpoint falls inside a row of " + path);
    next.rows[path] = rows->rows();
  }
  parts.store->sync();
  for (const auto& entry : parts.datasets) entry.second->flushed();
  parts.write_counters();
  parts.store->flush();
  next.report = report();
  next.notes = notes;
  parts.commit(std::move(next));
}

void ResultFile::amend(const Report& report, const Json& notes) {
  if (report.status != Status::Running) parts_->roll_back();
  Record next = parts_->last;
  next.report = report;
  next.notes = notes;
  replace_text("/status", name_of(Status::Running));
  parts_->commit(std::move(next));
}

void ResultFile::close() {
  Parts& parts = *parts_;
  if (!parts.store->file.is_open() || !parts.records[1]) return;
  parts.roll_back();
  const Status status = parts.last.report.status;
  if (status == Status::Complete || status == Status::Unconverged) {
    for (const auto& entry : parts.datasets) entry.second->trim();
  }
  replace_text("/status", name_of(status == Status::Running ? Status::Interrupted : status));
  if (!parts.store->disk) return;
  parts.store->close();
  parts.store->disk->resize(parts.store->disk->size());
  parts.store->disk.reset();
}

}  // namespace fieldwalk::outputs
