# Each folder is one target, built from the .cpp files that it holds.

# Adds each folder of LAYER that has a CMakeLists.txt.
function(fieldwalk_add_folders layer)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${layer}/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# fieldwalk_library(NAME [PUBLIC targets...] [PRIVATE targets...]) makes fieldwalk::NAME.
function(fieldwalk_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(fieldwalk_${name} STATIC ${sources})
  add_library(fieldwalk::${name} ALIAS fieldwalk_${name})
  target_include_directories(fieldwalk_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(fieldwalk_${name} PUBLIC fmt::fmt ${ARGN})
endfunction()

# fieldwalk_test(NAME targets...) makes the GoogleTest program test_NAME.
function(fieldwalk_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# fieldwalk_benchmark(NAME targets...) makes the program bench_NAME.
function(fieldwalk_benchmark name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(bench_${name} ${sources})
  target_link_libraries(bench_${name} PRIVATE ${ARGN})
endfunction()

# fieldwalk_embed(TARGET FUNCTION globs...) compiles the matching files below the current folder into
# `std::span<const fieldwalk::EmbeddedFile> fieldwalk::FUNCTION()`.
function(fieldwalk_embed target function)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${files}" -DFUNCTION=${function}
            -DOUTPUT=${output} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
