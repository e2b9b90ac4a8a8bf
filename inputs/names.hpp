#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frameworks/formula/scope.hpp"
#include "frameworks/io/data_file.hpp"
#include "inputs/entry.hpp"

namespace fieldwalk::inputs {

/// What the names in a deck's formulas mean: [define], [data], and which names are taken.
class Names {
 public:
  explicit Names(Deck& deck) : deck_(deck) {}
  void read(const std::map<std::string, io::Array>& arrays);

  /// `entry` is the declaration, or absent for a name that the solver gives.
  void declare(const std::string& name, const std::string& meaning, const Entry& entry);
  const formula::Scope& scope();
  std::vector<std::string> data_names() const;
  io::Array data(const std::string& name);
  /// A number, a formula, or lists of them nested to a rectangle.
  io::Array evaluate(const Entry& entry);

 private:
  struct Datum {
    std::string name;
    Entry entry;
    std::function<io::Array()> open;
    bool is_column = false;
    std::optional<io::Array> array;
  };
  struct Declaration {
    std::string meaning;
    Entry entry;
  };

  void read_definition(const Entry& entry);
  void read_datum(const Entry& entry);
  void read_condition(const Entry& where);
  const io::DataFile& open_file(const std::filesystem::path& path);
  io::Array select(const std::filesystem::path& path, io::Selection selection);

  Deck& deck_;
  std::map<std::string, Declaration> declared_;
  std::vector<std::pair<std::string, formula::Text>> definitions_;
  std::vector<Datum> data_;
  std::set<std::string> opening_;  ///< The data that wait for other data.
  std::optional<formula::Scope> scope_;

  std::map<std::filesystem::path, std::unique_ptr<io::DataFile>> files_;
  const io::DataFile* main_file_ = nullptr;  ///< That of data.file.
  std::set<std::size_t> lengths_seen_;       ///< Of the first axes of its arrays.
  std::size_t all_rows_ = 0;
  std::optional<std::vector<std::size_t>> kept_rows_;
};

}  // namespace fieldwalk::inputs
