fieldwalk_library(phase_field PUBLIC fieldwalk::domain fieldwalk::formula fieldwalk::grid fieldwalk::inputs)
