fieldwalk_library(vtk PUBLIC fieldwalk::outputs fieldwalk::grid)
