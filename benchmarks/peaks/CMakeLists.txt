fieldwalk_benchmark(peaks fieldwalk::peaks)
