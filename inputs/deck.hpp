#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "frameworks/formula/scope.hpp"
#include "frameworks/io/array.hpp"
#include "frameworks/support/precision.hpp"
#include "inputs/keys.hpp"

namespace fieldwalk::inputs {

class Names;

/// A deck while it is read: its tree, the names of [define] and [data], and a record of what was used.
/// Entries point into it, so it stays where it is, and it outlives the solver.
class Deck {
 public:
  /// Reads the keys that every deck has. `folder` is where relative paths start; `arrays` are more data.
  Deck(Value tree, std::filesystem::path folder, const std::map<std::string, io::Array>& arrays = {});
  Deck(const Deck&) = delete;
  Deck& operator=(const Deck&) = delete;
  ~Deck();

  /// "solver", "seed", "precision", "define" and "data".
  static const std::vector<std::string>& common_keys();

  Entry operator[](std::string_view key) { return Entry(*this)[key]; }
  /// The deck's, or else drawn afresh.
  std::uint64_t seed() const { return seed_; }
  Precision precision() const { return precision_; }

  /// Takes a name that the user declares, such as a parameter's or a field's: the key of `entry`. It hides
  /// a file's column, with a warning; any other clash, or a key that is no identifier, fails.
  void declare(const Entry& entry);
  /// The same for a name that the solver gives: `reserve("x", "a coordinate")`.
  void reserve(const std::string& name, const std::string& meaning);
  /// [define] and the data that are not hidden. Take it after declaring, then add the solver's own names.
  /// An array is opened only when a formula uses it.
  formula::Scope scope() const;
  /// The names of those data, in the deck's order, and one of them, opened now but not loaded.
  std::vector<std::string> data_names() const;
  io::Array data(const std::string& name) const;

  void warn(const std::string& message);
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// The files that entries have named so far, as the deck spells them, and the folder that they start from.
  const std::vector<std::string>& files() const { return files_; }
  const std::filesystem::path& folder() const { return folder_; }
  const std::vector<SourceFile>& sources() const { return sources_; }
  /// The deck as TOML, with the seed and the defaults of all keys read so far.
  std::string resolved() const { return to_toml(resolved_); }

 private:
  friend class Entry;
  friend class Keys;

  const Value tree_;
  Value resolved_;
  std::filesystem::path folder_;
  std::uint64_t seed_ = 0;
  Precision precision_ = Precision::Double;
  std::vector<std::string> warnings_;
  std::vector<std::string> files_;
  std::vector<SourceFile> sources_;
  std::unique_ptr<Names> names_;
};

}  // namespace fieldwalk::inputs
