#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/chain/chain.hpp"
#include "analysis/field/fields.hpp"
#include "analysis/table/table.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {

/// The run has not yet written what was asked for.
class NothingYet : public InputError {
 public:
  using InputError::InputError;
};

/// Which part of a file to look at.
struct Choice {
  std::vector<std::string> only;  ///< Names of parameters, fields or columns.
  std::size_t discard = 0;
  std::size_t thin = 1;
  std::optional<double> time;
  std::string group = "mcmc";      ///< Of a chain that emcee wrote.
  std::vector<std::string> names;  ///< For its columns.

  bool cuts_chain() const { return discard > 0 || thin > 1; }
};

/// The kinds of data that a result, or a file of emcee's, holds.
struct Contents {
  /// Throws InputError for a choice that does not apply to the file.
  Contents(std::filesystem::path file, Choice chosen);

  /// Throws an InputError that names the file.
  [[noreturn]] void fail(std::string_view cause) const;
  /// These fail unless there is a draw or a snapshot to look at. `user` names who asks.
  const Chain& draws_for(std::string_view user) const;
  const Fields& fields_for(std::string_view user) const;

  std::filesystem::path path;
  Choice choice;
  std::optional<outputs::ResultReader> result;
  std::optional<Chain> chain;
  double acceptance = NAN;  ///< Over the whole chain.
  std::optional<Fields> fields;
  std::optional<Table> series;    ///< Its first column is "time" or "iteration".
  std::optional<Table> peaks;     ///< Sorted by "record" and "index".
  std::optional<Table> spectrum;  ///< "lower", "upper", "counts"
};

}  // namespace fieldwalk::analysis
