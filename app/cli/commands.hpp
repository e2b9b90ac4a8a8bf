#pragma once

#include <vector>

#include "app/cli/arguments.hpp"

namespace fieldwalk::driver {
struct SolverKind;
}

/// Each command calls the library, prints, and returns the exit status.
namespace fieldwalk::cli {

using Solvers = std::vector<driver::SolverKind>;

int run(const Solvers& solvers, const Arguments& arguments);
int resume(const Solvers& solvers, const Arguments& arguments);
int check(const Solvers& solvers, const Arguments& arguments);
int analyze(const Solvers& solvers, const Arguments& arguments);
int plot(const Solvers& solvers, const Arguments& arguments);
int export_result(const Solvers& solvers, const Arguments& arguments);
int filter(const Solvers& solvers, const Arguments& arguments);
int write_example(const Solvers& solvers, const Arguments& arguments);
int list_devices(const Solvers& solvers, const Arguments& arguments);

}  // namespace fieldwalk::cli
