fieldwalk_benchmark(multigrid fieldwalk::multigrid)
