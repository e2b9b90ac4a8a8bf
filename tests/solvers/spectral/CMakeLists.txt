fieldwalk_test(spectral fieldwalk::spectral)
