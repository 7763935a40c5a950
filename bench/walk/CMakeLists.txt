voxwalk_add_benchmark(walk walk.cpp)
target_link_libraries(bench-walk PRIVATE bench-report)
