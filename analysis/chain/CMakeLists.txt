find_package(Eigen3 REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
fieldwalk_library(chain_analysis fieldwalk::series_analysis fieldwalk::compute
                  PRIVATE fieldwalk::table_analysis Eigen3::Eigen HDF5::HDF5)
