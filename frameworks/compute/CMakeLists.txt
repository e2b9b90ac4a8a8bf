find_package(OpenCL REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
fieldwalk_library(compute fieldwalk::support PRIVATE fieldwalk::kernels OpenCL::OpenCL PkgConfig::XXHASH)
