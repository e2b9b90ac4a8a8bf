fieldwalk_library(registry PUBLIC fieldwalk::driver fieldwalk::multigrid fieldwalk::spectral fieldwalk::peaks)
