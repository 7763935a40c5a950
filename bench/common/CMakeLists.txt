# voxwalk_add_bench_library(NAME SOURCE...) builds the static library bench-NAME, with the programs' warnings.
function(voxwalk_add_bench_library name)
    add_library(bench-${name} STATIC ${ARGN})
    target_link_libraries(bench-${name} PUBLIC voxwalk::compiled benchmark::benchmark)
    voxwalk_enable_warnings(bench-${name})
endfunction()

find_package(CLI11 REQUIRED)
voxwalk_add_bench_library(report options.cpp race.cpp report.cpp)
target_link_libraries(bench-report PRIVATE CLI11::CLI11)

if(BENCH_HAS_OPENVDB)
    voxwalk_add_bench_library(vdb vdb.cpp)
    target_link_libraries(bench-vdb PUBLIC bench::openvdb bench::nanovdb)
else()
    add_library(bench-vdb INTERFACE)
endif()
