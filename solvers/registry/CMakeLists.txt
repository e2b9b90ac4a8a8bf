fieldwalk_library(registry PUBLIC fieldwalk::driver fieldwalk::mcmc fieldwalk::multigrid fieldwalk::spectral fieldwalk::peaks)
