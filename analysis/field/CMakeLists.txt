fieldwalk_library(field_analysis PUBLIC fieldwalk::series_analysis fieldwalk::grid PRIVATE fieldwalk::fft)
