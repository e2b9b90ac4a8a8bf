find_package(Eigen3 REQUIRED NO_MODULE)
fieldwalk_library(filters PUBLIC fieldwalk::compute fieldwalk::io PRIVATE fieldwalk::fft Eigen3::Eigen)
