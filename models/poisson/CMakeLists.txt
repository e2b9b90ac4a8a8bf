fieldwalk_library(poisson PUBLIC fieldwalk::domain)
