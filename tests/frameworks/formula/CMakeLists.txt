fieldwalk_test(formula fieldwalk::formula fieldwalk::compute)
