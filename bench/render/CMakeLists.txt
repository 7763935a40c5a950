find_package(CLI11 REQUIRED)

voxwalk_add_benchmark(render render.cpp)
target_link_libraries(bench-render PRIVATE bench-report bench::embree CLI11::CLI11)
