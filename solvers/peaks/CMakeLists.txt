fieldwalk_library(peaks PUBLIC fieldwalk::signal fieldwalk::driver)
