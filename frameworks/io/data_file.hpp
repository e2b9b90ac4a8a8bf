#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frameworks/io/array.hpp"

namespace fieldwalk::io {

/// Which of a file's arrays to take, and how. With neither name nor position: the file's only array.
struct Selection {
  std::optional<std::string> name;      ///< A column's header, a JSON key, an NPZ member or an HDF5 path.
  std::optional<std::size_t> position;  ///< Or its place in `names()`.
  std::vector<std::string> levels;      ///< Turns text into 0, 1, ...
  /// Keeps these ascending indices of the first axis. A table's other rows may then hold anything.
  std::optional<std::vector<std::size_t>> rows;
};

/// A user's file, seen as named arrays. An array is checked only when it is selected, so unused text
/// columns do no harm. Every fault is an InputError that names the file. Arrays outlive the DataFile.
class DataFile {
 public:
  /// Chooses the reader by the extension: .json, .npy, .npz, .mtx, .h5 and its kin, .tif(f), .png, .wav and
  /// other audio; anything else is a text table.
  static std::unique_ptr<DataFile> open(const std::filesystem::path& path);

  /// Whether the extension is one of those, whose files state their own types and shapes.
  static bool describes_itself(const std::filesystem::path& path);

  explicit DataFile(std::filesystem::path path) : path_(std::move(path)) {}
  DataFile(const DataFile&) = delete;
  DataFile& operator=(const DataFile&) = delete;
  virtual ~DataFile() = default;

  const std::filesystem::path& path() const { return path_; }
  /// In the file's order, and not always identifiers. HDF5 paths have no leading slash. A table with no
  /// header has "column0", "column1", ...; the one array of an NPY, TIFF or mono WAV has the file's stem.
  const std::vector<std::string>& names() const { return names_; }
  Array select(const Selection& selection = {}) const;
  /// Samples per second, for formats that record it.
  virtual std::optional<double> sample_rate() const { return std::nullopt; }

 protected:
  using Rows = std::optional<std::vector<std::size_t>>;

  /// The array at a place in `names()`.
  virtual Array numbers(std::size_t position) const = 0;
  virtual Array numbers_in_rows(std::size_t position, std::span<const std::size_t> rows) const;
  /// The same as a list of text.
  virtual std::vector<std::string> texts(std::size_t position) const;
  /// How a message names an element: "'x', element 3".
  virtual std::string place(std::size_t position, std::size_t row) const;
  [[noreturn]] void fail(std::string_view cause) const;

  std::vector<std::string> names_;

 private:
  std::size_t position_of(const Selection& selection) const;
  Array level_numbers(std::size_t position, const Selection& selection) const;

  std::filesystem::path path_;
};

}  // namespace fieldwalk::io
