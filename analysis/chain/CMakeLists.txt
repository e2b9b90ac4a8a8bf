find_package(Eigen3 REQUIRED)
fieldwalk_library(chain_analysis fieldwalk::outputs PRIVATE Eigen3::Eigen)
