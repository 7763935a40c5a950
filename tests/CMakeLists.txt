find_package(doctest REQUIRED)

add_library(voxwalk-test-main OBJECT main.cpp)
target_link_libraries(voxwalk-test-main PUBLIC doctest::doctest)
target_include_directories(voxwalk-test-main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(voxwalk-test-main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# doctest 2.4 uses __COUNTER__ and <ciso646>.
target_compile_options(voxwalk-test-main PUBLIC "$<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions;-Wno-cpp>")

# voxwalk_add_test(NAME SOURCE...) builds the program test-NAME, which ctest runs.
function(voxwalk_add_test name)
    voxwalk_add_program(test-${name} ${ARGN})
    target_link_libraries(test-${name} PRIVATE voxwalk-test-main)
    add_test(NAME ${name} COMMAND test-${name})
endfunction()

set(VOXWALK_TEST_FOLDERS "" CACHE STRING "The folders of tests/ to build; all of them if empty")
voxwalk_add_folders(${VOXWALK_TEST_FOLDERS})
