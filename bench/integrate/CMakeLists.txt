voxwalk_add_benchmark(integrate integrate.cpp)
target_link_libraries(bench-integrate PRIVATE bench-report)
