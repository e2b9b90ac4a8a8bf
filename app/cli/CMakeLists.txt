find_package(CLI11 REQUIRED)

fieldwalk_library(cli PUBLIC fieldwalk::driver PRIVATE fieldwalk::plot CLI11::CLI11)
target_compile_definitions(fieldwalk_cli PRIVATE FIELDWALK_VERSION="${PROJECT_VERSION}")
# Parsing arguments takes no time, and optimising CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
