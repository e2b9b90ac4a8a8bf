fieldwalk_library(multigrid PUBLIC fieldwalk::poisson fieldwalk::driver fieldwalk::vtk)
