fieldwalk_library(series_analysis fieldwalk::outputs)
