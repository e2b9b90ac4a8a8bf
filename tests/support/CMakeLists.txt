add_library(write_faults MODULE write_faults.cpp)
target_link_libraries(write_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(write_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
