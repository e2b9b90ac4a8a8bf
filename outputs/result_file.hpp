#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "frameworks/io/array.hpp"
#include "outputs/dataset.hpp"
#include "outputs/report.hpp"
#include "outputs/result_reader.hpp"
#include "outputs/state.hpp"

namespace fieldwalk::outputs {

/// Text stored as fixed-length ASCII, which VTK and netCDF ask for in places.
struct AsciiText {
  std::string text;
};
using Attribute = std::variant<std::int64_t, double, std::string, AsciiText, std::vector<std::int64_t>,
                               std::vector<double>>;

/// Part of each row of a dataset, under another shape.
struct View {
  io::Shape row_shape;       ///< The view's axes, without the one that counts rows.
  std::size_t row_axis = 0;  ///< Where that axis goes among them; only axes of length 1 may precede it.
  io::Shape start;           ///< The box to take from each of the source's rows; empty for all of it.
  io::Shape count;
};

/// The HDF5 file of a run. Killed at any instant, it still holds its last checkpoint.
///
/// Every object is declared first, under an absolute path whose groups appear as needed. After `start()`
/// only rows and counters change. On a reopened file the same declarations find the objects that are
/// there, so a solver has one `declare` for both cases. A solver uses the first two groups of members.
class ResultFile {
 public:
  // Declaring.

  /// Rows of one shape, of unknown number; the estimate only sets the size of HDF5's chunks.
  Dataset stream(const std::string& path, io::Type type, const io::Shape& row_shape = {},
                 std::size_t expected_rows = 0);
  /// An array of known shape, with at least one axis. It shows only the rows written so far.
  Dataset fixed(const std::string& path, io::Type type, const io::Shape& shape);
  /// A small array whose values are known now.
  void constant(const std::string& path, const io::Array& values);
  /// `room` leaves space for `replace_text`.
  void text(const std::string& path, const std::string& text, std::size_t room = 0);
  void group(const std::string& path);
  void attribute(const std::string& object, const std::string& name, const Attribute& value);
  /// A second name for an object: a hard link.
  void link(const std::string& path, const std::string& target);
  /// A virtual dataset that grows with its source and stores nothing.
  void view(const std::string& path, const Dataset& source, const View& view);
  /// Makes each of `scales`, which are 1-D datasets, the dimension scale of one of a dataset's axes.
  void dimensions(const std::string& path, const std::vector<std::string>& scales);
  /// An integer attribute that follows the rows of a dataset, such as VTK's `NSteps`.
  void row_counter(const std::string& object, const std::string& name, const Dataset& counted);

  // Writing, besides `Dataset`.

  /// Changes a declared integer attribute, from the next checkpoint on.
  void set_counter(const std::string& object, const std::string& name, std::int64_t value);
  /// Runs a job on the file's writer thread, after those given before: wait for a transfer, then append.
  /// It blocks while four jobs are waiting. A checkpoint waits for all, and throws what any of them threw.
  std::shared_future<void> in_background(std::function<void()> job);
  /// Waits for those jobs, and throws what any of them threw.
  void wait();
  void wait(std::nothrow_t /*ignore_errors*/);
  /// The rows written so far, after `wait()`. It lasts until the file starts or closes.
  ResultReader reader();

  // The run's course, which the driver steers.

  /// A file that appears under its name, replacing any other, only at `start()`. Throws InputError if
  /// another run is writing there, or if the file exists and is not a result that may be replaced.
  static ResultFile create(const std::filesystem::path& path, bool replace);
  static ResultFile in_memory();
  /// A file as of its last sound checkpoint, to go on writing.
  static ResultFile reopen(const std::filesystem::path& path);
  ResultFile(ResultFile&&) noexcept;
  ~ResultFile();

  /// Ends the declaring.
  void start(const Report& report, const Json& notes);
  void replace_text(const std::string& path, const std::string& text);
  /// Gives the checkpoint's state to `visit`. False if no state was saved yet.
  bool restore(const std::function<void(State&)>& visit);
  /// Makes all rows, the state that `visit` names and the report durable together. The report is asked
  /// for last, so that its time includes the writing.
  void checkpoint(const std::function<void(State&)>& visit, const std::function<Report()>& report,
                  const Json& notes);
  /// Changes the report of the last checkpoint. Unless the run goes on, the rows written since are dropped.
  void amend(const Report& report, const Json& notes);
  /// After this, the file opens in any HDF5 program.
  void close();

 private:
  struct Parts;
  explicit ResultFile(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace fieldwalk::outputs
