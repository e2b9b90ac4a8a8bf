fieldwalk_library(grid PUBLIC fieldwalk::support)
