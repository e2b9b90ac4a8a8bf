fieldwalk_test(peaks fieldwalk::peaks)
