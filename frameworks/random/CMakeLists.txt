fieldwalk_library(random fieldwalk::compute)
