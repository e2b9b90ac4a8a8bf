fieldwalk_library(grid PUBLIC fieldwalk::compute fieldwalk::formula PRIVATE fieldwalk::random)
