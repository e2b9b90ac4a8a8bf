#include "inputs/examples.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "frameworks/io/binary_file.hpp"
#include "inputs/value.hpp"
#include "kernels/embedded.hpp"

namespace fieldwalk {
/// Every file of inputs/decks/, named like "decks/curve_fit.toml".
std::span<const EmbeddedFile> example_files();
}  // namespace fieldwalk

namespace fieldwalk::inputs {
namespace {

std::string base_name(const EmbeddedFile& file) {
  return std::filesystem::path(file.name).filename().string();
}

Generator copy_of(const EmbeddedFile& file) {
  return {base_name(file), [&file](const std::filesystem::path& path) {
            std::ofstream out(path, std::ios::binary);
            if (!(out << file.text).flush()) throw std::runtime_error("cannot write " + path.string());
          }};
}

/// Adds a file, and if it is a deck those that it asks for.
void gather(const EmbeddedFile& file, std::span<const Generator> generators, std::vector<Generator>& wanted) {
  const auto is_new = [&](const std::string& name) {
    return std::none_of(wanted.begin(), wanted.end(),
                        [&](const Generator& g) { return g.file_name == name; });
  };
  const auto asks_for = [&](const std::string& name) {
    const std::string mention = name.ends_with(".toml") ? "fieldwalk run " + name : '"' + name + '"';
    return file.text.find(mention) != std::string_view::npos && is_new(name);
  };
  wanted.push_back(copy_of(file));
  if (!file.name.ends_with(".toml")) return;
  for (const Generator& generator : generators) {
    if (asks_for(generator.file_name)) wanted.push_back(generator);
  }
  for (const EmbeddedFile& other : example_files()) {
    if (asks_for(base_name(other))) gather(other, generators, wanted);
  }
}

/// Files are made here first, so that none is left half written, or written before a clash is seen.
struct ScratchFolder {
  explicit ScratchFolder(const std::filesystem::path& parent)
      : path(parent / fmt::format(".fieldwalk-new-{}", getpid())) {
    std::filesystem::create_directories(path);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::filesystem::path path;
};

bool same_contents(const io::BinaryFile& a, const io::BinaryFile& b) {
  return a.size() == b.size() && a.read_all() == b.read_all();
}

}  // namespace

std::vector<Example> examples() {
  std::vector<Example> all;
  for (const EmbeddedFile& file : example_files()) {
    if (!file.name.ends_with(".toml")) continue;
    const Value deck = parse_toml(file.text, std::string(file.name));
    const std::string_view first_line = file.text.substr(0, file.text.find('\n'));
    all.push_back({std::filesystem::path(file.name).stem().string(),
                   std::get<std::string>(deck.find("solver")->content),
                   std::string(first_line.starts_with("# ") ? first_line.substr(2) : "")});
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Example& a, const Example& b) { return a.solver < b.solver; });
  return all;
}

std::vector<std::string> write_example(const std::string& name, const std::filesystem::path& folder,
                                       std::span<const Generator> generators, bool replace) {
  std::vector<Generator> wanted;
  for (const EmbeddedFile& file : example_files()) {
    if (file.name.ends_with(".toml") && (base_name(file) == name + ".toml" || base_name(file) == name)) {
      gather(file, generators, wanted);
    }
  }
  if (wanted.empty()) {
    std::vector<std::string> names;
    for (const Example& example : examples()) names.push_back(example.name);
    throw InputError(fmt::format("there is no example '{}' (`fieldwalk new` lists them){}", name,
                                 suggestion(name, names)));
  }

  const ScratchFolder scratch(folder);
  std::vector<std::string> written;
  for (const auto& [file_name, write] : wanted) {
    write(scratch.path / file_name);
    if (!replace && std::filesystem::exists(folder / file_name) &&
        !same_contents(io::BinaryFile(folder / file_name), io::BinaryFile(scratch.path / file_name))) {
      throw InputError({file_name}, "this file exists and differs from the example's; --force replaces it");
    }
    written.push_back(file_name);
  }
  for (const std::string& file_name : written) {
    std::filesystem::rename(scratch.path / file_name, folder / file_name);
  }
  return written;
}

}  // namespace fieldwalk::inputs
