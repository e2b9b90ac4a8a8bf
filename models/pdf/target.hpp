#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frameworks/formula/emit.hpp"
#include "models/pdf/model.hpp"

namespace fieldwalk::pdf {

/// What one evaluation of a model costs, counted from its structure.
struct Workload {
  std::size_t dimension = 0;
  std::size_t rows = 0;       ///< Of its longest sum over data; work-items can share those.
  double operations = 0;      ///< Roughly, in multiply-adds.
  bool is_user_code = false;  ///< It then takes one walker at a time, and `operations` is a guess.
};

Workload workload_of(const Model& model);

/// A model as point functions of a walker's coordinates:
///   model_log_prior        the log prior density of the coordinates
///   model_log_likelihood   takes a RowTeam; with user code, kernels/mcmc/user_model.cl defines it
///   model_gradient         of log prior + beta log likelihood, with beta after the coordinates; optional
///   model_outputs          the log Jacobian, then the values to store
struct Target {
  std::size_t dimension = 0;
  std::size_t parameter_columns = 0;
  std::size_t derived_columns = 0;
  std::string code;
  std::optional<inputs::SourceFile> user_code;  ///< To follow all other code, which its macros could harm.
  formula::ConstantPool constants;
  std::vector<double> wraps;  ///< Per coordinate, its lower bound and its period; a period of 0 is none.
};

/// `wide` is the precision of long sums.
/// Throws InputError if the model cannot be trusted in single precision.
Target make_target(const Model& model, const std::vector<Term>& stored_parameters,
                   const std::vector<Term>& stored_derived, Precision precision, Precision wide,
                   bool with_gradient);

}  // namespace fieldwalk::pdf
