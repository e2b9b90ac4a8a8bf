#pragma once

#include <vector>

namespace fieldwalk::driver {
struct SolverKind;
}

namespace fieldwalk::cli {

/// The whole `fieldwalk` program, for any set of solvers. Returns its exit status.
int run_command_line(int argc, const char* const* argv, const std::vector<driver::SolverKind>& solvers);

}  // namespace fieldwalk::cli
