add_library(toy_solver STATIC toy_solver.cpp)
target_compile_options(toy_solver PRIVATE -O0)
target_link_libraries(toy_solver PUBLIC fieldwalk::driver)

add_executable(fieldwalk_toy main.cpp)
target_link_libraries(fieldwalk_toy PRIVATE toy_solver fieldwalk::cli)
