add_executable(fieldwalk main.cpp)
target_link_libraries(fieldwalk PRIVATE fieldwalk::cli fieldwalk::registry)
