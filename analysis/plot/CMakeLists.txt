fieldwalk_library(plot PUBLIC fieldwalk::result_analysis)
