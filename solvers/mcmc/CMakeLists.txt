find_package(Eigen3 REQUIRED)
fieldwalk_library(mcmc fieldwalk::driver fieldwalk::pdf fieldwalk::random fieldwalk::chain_analysis PRIVATE Eigen3::Eigen)
