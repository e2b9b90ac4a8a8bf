fieldwalk_library(pdf fieldwalk::inputs fieldwalk::formula)
