#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frameworks/formula/evaluate.hpp"
#include "inputs/deck.hpp"
#include "models/pdf/batch.hpp"
#include "models/pdf/parameter.hpp"

namespace fieldwalk::pdf {

/// A named expression, and the place in the deck that it comes from.
struct Term {
  std::string name;
  formula::Expr value;
  inputs::Entry entry;
};

/// A probability density: the tables [parameters], [model] and [derived], checked.
struct Model {
  /// `batched` lists the data whose first axis counts separate fits; it may be absent.
  Model(inputs::Deck& deck, const inputs::Entry& batched);

  std::size_t dimension() const { return parameters.back().offset + parameters.back().size(); }
  std::vector<formula::Expr> coordinates() const;
  /// One per coordinate.
  std::vector<std::string> coordinate_names() const;
  /// The first parameter with neither a prior nor two bounds, or null.
  const Parameter* improper_parameter() const;
  /// The coordinates' values for host evaluation.
  formula::Values values_at(std::span<const double> position) const;
  /// The parameters' values there.
  std::vector<double> parameter_values(std::span<const double> position) const;
  /// A walker's position as the user would write it: "mu = 1.5, beta[0] = -2".
  std::string describe(std::span<const double> position) const;
  /// Throws an InputError that says which term is not finite at `position`, and which parameters it uses.
  [[noreturn]] void refuse_start(std::span<const double> position) const;

  std::unique_ptr<formula::Graph> graph = std::make_unique<formula::Graph>();
  formula::Scope scope;
  Batch batch;
  std::vector<Parameter> parameters;
  std::vector<Term> derived;
  std::vector<Term> prior_terms;  ///< Bounds, the constraint, then the densities.
  formula::Expr log_prior;        ///< Their sum.
  formula::Expr log_jacobian;     ///< Turns a density of the values into one of the coordinates.
  Term log_likelihood;            ///< It has no value when there is `user_code`.
  std::optional<inputs::SourceFile> user_code;
};

}  // namespace fieldwalk::pdf
