fieldwalk_benchmark(post fieldwalk::image)
