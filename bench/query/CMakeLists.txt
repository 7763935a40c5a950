voxwalk_add_benchmark(peers peers.cpp standings.cpp tracers.cpp)
target_link_libraries(bench-peers PRIVATE bench-report bench-vdb bench::embree bench::octomap)

voxwalk_add_benchmark(query query.cpp)
target_link_libraries(bench-query PRIVATE bench-report)

voxwalk_add_benchmark(extremes extremes.cpp)
target_link_libraries(bench-extremes PRIVATE bench-report)
