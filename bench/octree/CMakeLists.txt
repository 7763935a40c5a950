if(BENCH_HAS_OPENVDB)
    voxwalk_add_benchmark(octree octree.cpp)
    target_link_libraries(bench-octree PRIVATE bench-report bench-vdb)
endif()
