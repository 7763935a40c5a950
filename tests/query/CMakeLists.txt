voxwalk_add_test(query agreement.cpp crossings.cpp packets.cpp scenes.cpp rounded_rays.cpp wide_worlds.cpp)
target_link_libraries(test-query PRIVATE voxwalk-test-scene)
set_target_properties(test-query PROPERTIES UNITY_BUILD OFF) # crossings.cpp opens the library's own namespace
set_source_files_properties(rounded_rays.cpp PROPERTIES COMPILE_OPTIONS -O0) # it has its own copy of some kernels

if(CMAKE_CROSSCOMPILING)
    return() # the oracle is not built
endif()

voxwalk_add_program(fuzz-queries fuzz.cpp)
target_include_directories(fuzz-queries PRIVATE ..)
target_link_libraries(fuzz-queries PRIVATE voxwalk-test-oracle voxwalk-test-scene)
add_test(NAME fuzz-queries COMMAND fuzz-queries 3 1)
set_tests_properties(query fuzz-queries PROPERTIES TIMEOUT 300)
