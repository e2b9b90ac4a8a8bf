#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

/// The example NAME is inputs/decks/NAME.toml, and its first comment line describes it. It comes with each
/// file whose name it quotes ("decay.csv"), from inputs/decks/ or from a generator, and with each other
/// example that a comment tells the user to run ("fieldwalk run OTHER.toml").
namespace fieldwalk::inputs {

struct Example {
  std::string name;
  std::string solver;
  std::string description;
};

/// Makes an example's data file, the same every time.
struct Generator {
  std::string file_name;
  std::function<void(const std::filesystem::path&)> write;
};

std::vector<Example> examples();

/// Returns the names of the files, the deck's first. Unless `replace` is set, it throws InputError and
/// writes nothing if one of them exists with other contents.
std::vector<std::string> write_example(const std::string& name, const std::filesystem::path& folder,
                                       std::span<const Generator> generators, bool replace);

}  // namespace fieldwalk::inputs
