#include "app/cli/command_line.hpp"
#include "tests/solvers/toy/toy_solver.hpp"

int main(int argc, char** argv) {
  return fieldwalk::cli::run_command_line(argc, argv, {fieldwalk::toy_solver()});
}
