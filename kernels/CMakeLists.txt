fieldwalk_library(kernels)
fieldwalk_embed(fieldwalk_kernels kernel_files *.cl)
