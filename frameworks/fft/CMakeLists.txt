find_package(OpenCL REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h REQUIRED)
fieldwalk_library(fft PUBLIC fieldwalk::compute PRIVATE OpenCL::OpenCL)
target_include_directories(fieldwalk_fft SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
# VkFFT's host code only writes kernels; optimising its 30,000 lines would take minutes and gain nothing.
set_source_files_properties(line_transform.cpp PROPERTIES COMPILE_OPTIONS "-O0;-w")
