find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

fieldwalk_library(outputs PUBLIC fieldwalk::io PRIVATE HDF5::HDF5 ${HDF5_HL_LIBRARIES}
                  nlohmann_json::nlohmann_json PkgConfig::xxhash Threads::Threads)
