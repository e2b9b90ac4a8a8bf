fieldwalk_library(spectral PUBLIC fieldwalk::fft fieldwalk::phase_field fieldwalk::grid fieldwalk::random
                  fieldwalk::driver fieldwalk::vtk)
