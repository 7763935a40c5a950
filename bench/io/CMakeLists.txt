if(BENCH_HAS_OCTOMAP AND BENCH_HAS_OPENVDB)
    voxwalk_add_benchmark(io io.cpp)
    target_link_libraries(bench-io PRIVATE bench-report bench::octomap bench::openvdb)
endif()
