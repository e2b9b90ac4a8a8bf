fieldwalk_test(compute fieldwalk::compute)
