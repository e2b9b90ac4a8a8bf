pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

fieldwalk_library(driver PUBLIC fieldwalk::inputs fieldwalk::outputs fieldwalk::compute PRIVATE PkgConfig::xxhash)
target_compile_definitions(fieldwalk_driver PRIVATE FIELDWALK_VERSION="${PROJECT_VERSION}")
