if(NOT VOXWALK_BUILD_CUDA OR NOT NANOVDB_HEADERS)
    return()
endif()

voxwalk_add_benchmark(cuda device_bench.cu nano_grid.cpp)
target_link_libraries(bench-cuda PRIVATE bench-report)
target_include_directories(bench-cuda SYSTEM PRIVATE ${NANOVDB_HEADERS})
