find_package(HDF5 REQUIRED COMPONENTS C)
find_package(TIFF REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
find_library(csv_library csv REQUIRED)

fieldwalk_library(io PUBLIC fieldwalk::support PRIVATE HDF5::HDF5 TIFF::TIFF ZLIB::ZLIB nlohmann_json::nlohmann_json
                  PNG::PNG PkgConfig::libzip PkgConfig::sndfile ${csv_library})
