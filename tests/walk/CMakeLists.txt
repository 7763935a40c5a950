voxwalk_add_test(walk walk.cpp)
target_link_libraries(test-walk PRIVATE voxwalk-test-oracle)
target_compile_options(test-walk PRIVATE -O2)
