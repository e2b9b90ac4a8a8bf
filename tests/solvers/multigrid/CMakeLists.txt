fieldwalk_test(multigrid fieldwalk::multigrid)
