fieldwalk_library(domain PUBLIC fieldwalk::inputs fieldwalk::grid)
