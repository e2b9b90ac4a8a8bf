fieldwalk_library(support)
