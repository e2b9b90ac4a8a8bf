#include "outputs/result_reader.hpp"

#include <fmt/core.h>

#include "frameworks/support/error.hpp"
#include "outputs/result_parts.hpp"

namespace fieldwalk::outputs {

using io::hdf5::check;
using io::hdf5::Handle;
using io::hdf5::open_attribute;

namespace {

std::string read_text_attribute(hid_t file, const std::string& object, const std::string& name) {
  const Handle attribute = open_attribute(file, object, name);
  const Handle type(H5Aget_type(attribute), "read the type of " + name);
  const Handle space(H5Aget_space(attribute), "read the shape of " + name);
  if (H5Tis_variable_str(type) <= 0 || H5Sget_simple_extent_npoints(space) != 1) return "";
  char* characters = nullptr;
  check(H5Aread(attribute, type, static_cast<void*>(&characters)), "read " + name);
  std::string text = characters != nullptr ? characters : "";
  H5free_memory(characters);
  return text;
}

Handle open_result(const std::string& path) {
  try {
    return io::hdf5::open_for_reading(path);
  } catch (const io::hdf5::Error& error) {
    if (!std::string_view(error.what()).ends_with("not already open for SWMR writing")) throw;
    throw InputError({path},
                     "another process is writing this file, or died while it did (`h5clear -s` mends that)");
  }
}

bool says_result(hid_t file) {
  return H5Aexists(file, "format") > 0 && read_text_attribute(file, "/", "format") == "fieldwalk";
}

/// Nothing if it does not open as HDF5.
std::optional<bool> opens_as_result(const std::filesystem::path& path) {
  try {
    if (std::filesystem::is_regular_file(path)) return says_result(io::hdf5::open_for_reading(path.string()));
  } catch (const io::hdf5::Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

bool is_result(const std::filesystem::path& path) { return opens_as_result(path) == true; }
bool is_foreign_hdf5(const std::filesystem::path& path) { return opens_as_result(path) == false; }

struct ResultReader::Contents {
  /// Turns HDF5's complaints into one that names the file.
  template <class Read>
  auto guarded(const Read& read) const {
    try {
      return read();
    } catch (const io::hdf5::Error& error) {
      throw InputError({name}, std::string("this result is damaged: ") + error.what());
    }
  }

  std::string name;
  Handle owned;
  hid_t file = H5I_INVALID_HID;
  Record record;
  Counters changed_counters;
};

ResultReader::ResultReader(std::int64_t open_file, const Record& record, const Counters& changed_counters)
    : contents_(std::make_shared<Contents>(Contents{"", {}, open_file, record, changed_counters})) {}

ResultReader::ResultReader(const std::filesystem::path& path) {
  const auto contents = std::make_shared<Contents>(Contents{path.string()});
  contents_ = contents;
  const Location where{contents->name};
  if (!std::filesystem::is_regular_file(path)) throw InputError(where, "there is no such file");
  // Asked first: a run that ends in between has written its last record by then.
  const bool had_writer = LockedFile::has_writer(path);
  if (H5Fis_hdf5(path.c_str()) == 0) throw InputError(where, "this is not a fieldwalk result");

  contents->guarded([&] {
    contents->owned = open_result(contents->name);
    contents->file = contents->owned;
    haddr_t end = 0;
    check(H5Fget_eoa(contents->file, &end), "measure it");
    if (end > std::filesystem::file_size(path)) throw io::hdf5::Error("its end is cut off");
    if (!says_result(contents->file)) throw InputError(where, "this is not a fieldwalk result");
    if (const std::int64_t version = integer_attribute("/", "format_version"); version > format_version) {
      throw InputError(where, fmt::format("its format, version {}, needs a newer fieldwalk", version));
    }
    const std::vector<Record> records = Record::read(contents->file);
    if (records.empty()) throw io::hdf5::Error("no checkpoint matches its checksum");
    contents->record = records.front();
  });
  Status& status = contents->record.report.status;
  if (status == Status::Running && !had_writer && !LockedFile::has_writer(path)) status = Status::Interrupted;
}

const Report& ResultReader::report() const { return contents_->record.report; }
const Json& ResultReader::notes() const { return contents_->record.notes; }

bool ResultReader::contains(const std::string& path) const {
  io::hdf5::silence();
  return H5Lexists(contents_->file, path.c_str(), H5P_DEFAULT) > 0;
}

io::Array ResultReader::array(const std::string& path) const {
  const io::Array all = contents_->guarded([&] { return io::hdf5::open_array(contents_->file, path); });
  const auto rows = contents_->record.rows.find(path);
  return rows != contents_->record.rows.end() ? first_rows(all, rows->second) : all;
}

std::vector<std::string> ResultReader::datasets_in(const std::string& group) const {
  return contents_->guarded([&] { return io::hdf5::datasets_in(contents_->file, group); });
}

bool ResultReader::has_attribute(const std::string& object, const std::string& name) const {
  return H5Aexists_by_name(contents_->file, object.c_str(), name.c_str(), H5P_DEFAULT) > 0;
}

std::vector<double> ResultReader::number_attribute(const std::string& object, const std::string& name) const {
  return contents_->guarded([&] {
    const Handle attribute = open_attribute(contents_->file, object, name);
    const Handle space(H5Aget_space(attribute), "read the shape of " + name);
    std::vector<double> values(check(H5Sget_simple_extent_npoints(space), "read the shape of " + name));
    check(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), "read " + name);
    return values;
  });
}

std::string ResultReader::text(const std::string& path) const {
  return contents_->guarded([&] {
    const Handle dataset(H5Dopen2(contents_->file, path.c_str(), H5P_DEFAULT), "open " + path);
    const Handle type(H5Dget_type(dataset), "read the type of " + path);
    if (!io::hdf5::shape_of(dataset).empty()) throw io::hdf5::Error(path + " is not text");
    std::string text(H5Tget_size(type), '\0');
    check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()), "read " + path);
    return text.substr(0, text.find('\0'));
  });
}

std::string ResultReader::text_attribute(const std::string& object, const std::string& name) const {
  return contents_->guarded([&] { return read_text_attribute(contents_->file, object, name); });
}

std::int64_t ResultReader::integer_attribute(const std::string& object, const std::string& name) const {
  const auto changed = contents_->changed_counters.find({object, name});
  if (changed != contents_->changed_counters.end()) return changed->second;
  return contents_->guarded([&] { return io::hdf5::integer_attribute(contents_->file, object, name); });
}

}  // namespace fieldwalk::outputs
