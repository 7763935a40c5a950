voxwalk_add_benchmark(boxes boxes.cpp)
target_link_libraries(bench-boxes PRIVATE bench-report)
