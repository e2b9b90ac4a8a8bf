#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "inputs/deck.hpp"
#include "outputs/result_file.hpp"

namespace fieldwalk::driver {

/// All that makes a deck, in the form in which a result keeps it for `resume`.
struct DeckSource {
  std::string name;  ///< As messages show it.
  std::string text;  ///< TOML; `inputs::to_toml` makes it from a tree.
  std::filesystem::path folder;
  std::vector<std::string> assignments;     ///< "KEY=VALUE", applied in order.
  std::map<std::string, io::Array> arrays;  ///< Data from memory.

  static DeckSource load(const std::filesystem::path& path, std::vector<std::string> assignments = {});
  /// The deck of a result. Throws InputError if one of its files has changed since.
  static DeckSource recall(const outputs::ResultReader& result, const std::filesystem::path& result_path);

  inputs::Value tree() const;
};

/// Declares /deck and /inputs: the deck, the model's source, and the path and hash of each file.
void record_inputs(outputs::ResultFile& result, const std::filesystem::path& result_path,
                   const DeckSource& source, const inputs::Deck& deck);

}  // namespace fieldwalk::driver
