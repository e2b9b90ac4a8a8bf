fieldwalk_test(random fieldwalk::random)
