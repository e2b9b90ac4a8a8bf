#pragma once

#include <string>
#include <vector>

#include "frameworks/formula/constant_pool.hpp"
#include "models/pdf/model.hpp"

namespace fieldwalk::pdf {

/// The data and constant definitions that the user's OpenCL C mentions. No others are loaded.
std::vector<Term> data_in_user_code(const Model& model);

/// What kernels/mcmc/user_model.cl needs to call that code, and the formula functions that the code calls.
std::string user_code_interface(const Model& model, Precision precision, formula::ConstantPool& constants);

}  // namespace fieldwalk::pdf
