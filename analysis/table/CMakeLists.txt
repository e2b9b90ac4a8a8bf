fieldwalk_library(table_analysis fieldwalk::outputs)
