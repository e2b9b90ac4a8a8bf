fieldwalk_benchmark(spectral fieldwalk::spectral)
