fieldwalk_library(image PUBLIC fieldwalk::compute fieldwalk::io fieldwalk::grid PRIVATE fieldwalk::filters)
