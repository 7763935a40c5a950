find_package(benchmark REQUIRED)
include(common/peers.cmake)

# voxwalk_add_benchmark(NAME SOURCE...) builds the program bench-NAME.
function(voxwalk_add_benchmark name)
    voxwalk_add_program(bench-${name} ${ARGN})
    target_link_libraries(bench-${name} PRIVATE benchmark::benchmark)
    target_include_directories(bench-${name} PRIVATE ${PROJECT_SOURCE_DIR}/bench)
endfunction()

voxwalk_add_folders()
