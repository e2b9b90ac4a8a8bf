fieldwalk_library(formula fieldwalk::support fieldwalk::io)
