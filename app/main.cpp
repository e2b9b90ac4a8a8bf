#include "app/cli/command_line.hpp"
#include "solvers/registry/registry.hpp"

int main(int argc, char** argv) {
  return fieldwalk::cli::run_command_line(argc, argv, fieldwalk::built_in_solvers());
}
