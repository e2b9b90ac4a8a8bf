#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "outputs/chain.hpp"

namespace fieldwalk::analysis {

/// The range of a periodic column.
struct Circle {
  double lower;
  double period;
};

/// Draws to analyse, from a result or from a file that emcee wrote.
struct Chain : outputs::StoredChain {
  std::map<std::string, Circle> circles;

  static Chain read(const outputs::ResultReader& result);
  /// The group of an `emcee.backends.HDFBackend`. Without `names`, its columns are var_0, var_1, ...
  static Chain read_emcee(const std::filesystem::path& path, const std::string& group,
                          std::vector<std::string> names);

  /// As emcee's `get_chain(discard, thin)`: both count stored draws.
  Chain part(std::size_t discard, std::size_t every) const;

  /// Of the parameters, then the derived values.
  std::vector<std::string> names() const;
  /// The columns that `wanted` means, where "beta" stands for all its elements. None: the parameters.
  std::vector<std::string> expand(const std::vector<std::string>& wanted) const;
  /// Those columns, [draw, walker, column]. A periodic one is cut open opposite its circular mean, so its
  /// values may pass its bounds.
  io::Array unwrapped(const std::vector<std::string>& chosen) const;
  /// The same with the values as stored.
  io::Array columns(const std::vector<std::string>& chosen) const;
};

}  // namespace fieldwalk::analysis
