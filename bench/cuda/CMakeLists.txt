if(NOT VOXWALK_BUILD_CUDA OR NOT NANOVDB_HEADERS)
    return()
endif()

voxwalk_add_benchmark(cuda device_bench.cu ../common/nano_grid.cpp)
target_link_libraries(bench-cuda PRIVATE bench-report)
target_compile_definitions(bench-cuda PRIVATE VOXWALK_NO_SIMD) # the host only checks the answers
target_include_directories(bench-cuda SYSTEM PRIVATE ${NANOVDB_HEADERS})
