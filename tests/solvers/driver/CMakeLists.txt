fieldwalk_test(driver toy_solver)
