#include "frameworks/io/data_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/io/new_file.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

std::string quoted_list(std::span<const std::string> words) {
  constexpr std::size_t most = 12;
  std::string text;
  for (const std::string& word : words.first(std::min(most, words.size()))) {
    text += fmt::format("{}'{}'", text.empty() ? "" : ", ", word);
  }
  return words.size() > most ? fmt::format("{} and {} more", text, words.size() - most) : text;
}

decltype(&open_table) reader_for(const std::filesystem::path& path) {
  const std::map<std::string_view, decltype(&open_table)> readers{
      {".json", open_json},         {".npy", open_npy},   {".npz", open_npz},    {".h5", open_hdf5},
      {".hdf5", open_hdf5},         {".hdf", open_hdf5},  {".he5", open_hdf5},   {".lh5", open_hdf5},
      {".nxs", open_hdf5},          {".nc", open_hdf5},   {".tif", open_tiff},   {".tiff", open_tiff},
      {".wav", open_audio},         {".w64", open_audio}, {".flac", open_audio}, {".aiff", open_audio},
      {".mtx", open_matrix_market}, {".png", open_png}};
  const auto reader = readers.find(extension_of(path));
  return reader != readers.end() ? reader->second : open_table;
}

}  // namespace

std::unique_ptr<DataFile> DataFile::open(const std::filesystem::path& path) {
  if (BinaryFile(path).size() == 0) throw InputError({path.string()}, "the file is empty");
  return reader_for(path)(path);
}

bool DataFile::describes_itself(const std::filesystem::path& path) { return reader_for(path) != open_table; }

Array DataFile::select(const Selection& selection) const {
  const std::size_t position = position_of(selection);
  if (!selection.levels.empty()) return level_numbers(position, selection);
  return selection.rows ? numbers_in_rows(position, *selection.rows) : numbers(position);
}

std::size_t DataFile::position_of(const Selection& selection) const {
  if (names_.empty()) fail("it holds no data");
  if (selection.name) {
    std::string_view name = *selection.name;
    if (name.starts_with('/') && std::ranges::count(names_, name) == 0) name.remove_prefix(1);
    const auto count = std::ranges::count(names_, name);
    if (count == 1) return std::ranges::find(names_, name) - names_.begin();
    if (count > 1) fail(fmt::format("{} columns are named '{}'; choose one by its position", count, name));
    fail(fmt::format("there is no '{}' among {}{}", *selection.name, quoted_list(names_),
                     suggestion(name, names_)));
  }
  if (selection.position) {
    if (*selection.position < names_.size()) return *selection.position;
    fail(fmt::format("there is no position {}: positions count from 0, over {}", *selection.position,
                     quoted_list(names_)));
  }
  if (names_.size() > 1)
    fail(fmt::format("choose one of {} with `column` or `dataset`", quoted_list(names_)));
  return 0;
}

Array DataFile::numbers_in_rows(std::size_t position, std::span<const std::size_t> rows) const {
  Array all = numbers(position);
  Shape shape = all.shape();
  if (shape.empty()) return all;
  if (all.sparse()) fail("`where` cannot choose rows of a sparse matrix");
  const std::size_t length = std::exchange(shape[0], rows.size());
  const std::size_t row_size = all.size() / std::max<std::size_t>(length, 1);
  std::vector<double> kept(rows.size() * row_size);
  for (std::size_t first = 0, last = 0; first < rows.size(); first = last) {
    while (++last < rows.size() && rows[last] == rows[last - 1] + 1) continue;
    if (rows[last - 1] >= length) fail(fmt::format("'{}' has only {} rows", names_[position], length));
    all.read(rows[first] * row_size, std::span(kept).subspan(first * row_size, (last - first) * row_size));
  }
  return {shape, std::move(kept)};
}

Array DataFile::level_numbers(std::size_t position, const Selection& selection) const {
  const std::vector<std::string> words = texts(position);
  std::map<std::string_view, double> number_of;
  for (const std::string& level : selection.levels) {
    if (!number_of.emplace(level, number_of.size()).second)
      fail(fmt::format("`levels` has '{}' twice", level));
  }
  std::vector<double> values(selection.rows ? selection.rows->size() : words.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t row = selection.rows ? (*selection.rows)[index] : index;
    if (row >= words.size()) fail(fmt::format("'{}' has only {} rows", names_[position], words.size()));
    const auto found = number_of.find(words[row]);
    if (found == number_of.end()) {
      fail(fmt::format("{}: '{}' is not among the levels {}{}", place(position, row), words[row],
                       quoted_list(selection.levels), suggestion(words[row], selection.levels)));
    }
    values[index] = found->second;
  }
  const Shape shape{values.size()};
  return {shape, std::move(values)};
}

std::vector<std::string> DataFile::texts(std::size_t position) const {
  fail(fmt::format("'{}' is not a list of text, so `levels` does not apply", names_[position]));
}

std::string DataFile::place(std::size_t position, std::size_t row) const {
  return fmt::format("'{}', element {}", names_[position], row);
}

void DataFile::fail(std::string_view cause) const { throw InputError({path_.string()}, cause); }

}  // namespace fieldwalk::io
