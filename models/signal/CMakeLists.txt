fieldwalk_library(signal PUBLIC fieldwalk::inputs fieldwalk::filters)
