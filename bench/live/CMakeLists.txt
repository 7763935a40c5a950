voxwalk_add_benchmark(live live.cpp)
target_link_libraries(bench-live PRIVATE bench-report)
