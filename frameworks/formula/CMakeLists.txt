find_package(Eigen3 REQUIRED)
fieldwalk_library(formula fieldwalk::support fieldwalk::io PRIVATE Eigen3::Eigen)
