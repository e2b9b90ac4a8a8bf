add_executable(print_data print_data.cpp)
target_link_libraries(print_data PRIVATE fieldwalk::io)
