// Shows the readers to test_readers.py, which writes files with other programs.
// usage: print_data FILE [NAME [levels A B... | rows I J...]]
// Prints a line for each array: name, type, shape and values, or name and error, separated by tabs.
#include <fmt/core.h>

#include <algorithm>

#include "frameworks/io/data_file.hpp"
#include "frameworks/support/error.hpp"

namespace {

/// Reads in blocks of growing odd lengths, last block first, so that blocks cut rows, tiles and pages.
void print(const std::string& name, const fieldwalk::io::Array& array) {
  std::vector<double> values(array.size());
  for (std::size_t end = values.size(), length = 1; end > 0; length = 2 * length + 1) {
    const std::size_t count = std::min(end, length);
    end -= count;
    array.read(end, std::span(values).subspan(end, count));
  }
  fmt::print("{}\t{}\t{}\t", name, name_of(array.type()), fieldwalk::io::to_string(array.shape()));
  for (const double value : values) fmt::print("{} ", value);
  fmt::print("\n");
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto file = fieldwalk::io::DataFile::open(arguments.at(0));
  if (arguments.size() > 1) {
    fieldwalk::io::Selection selection{.name = arguments[1]};
    for (std::size_t index = 3; index < arguments.size(); ++index) {
      if (arguments[2] == "levels") {
        selection.levels.push_back(arguments[index]);
      } else {
        (selection.rows ? *selection.rows : selection.rows.emplace()).push_back(std::stoul(arguments[index]));
      }
    }
    print(arguments[1], file->select(selection));
    return 0;
  }
  for (std::size_t position = 0; position < file->names().size(); ++position) {
    try {
      print(file->names()[position], file->select({.position = position}));
    } catch (const fieldwalk::InputError& error) {
      fmt::print("{}\t{}\n", file->names()[position], error.what());
    }
  }
} catch (const fieldwalk::InputError& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
