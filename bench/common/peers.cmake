# Each optional peer as an interface target, bench::NAME, which always exists. Where the peer is found, linking that
# target brings its headers and libraries and defines BENCH_HAS_NAME, which is also a CMake variable.

# voxwalk_add_peer(NAME FOUND LIBRARY...)
function(voxwalk_add_peer name found)
    add_library(bench::${name} INTERFACE IMPORTED GLOBAL)
    string(TOUPPER BENCH_HAS_${name} flag)
    if(found)
        target_link_libraries(bench::${name} INTERFACE ${ARGN})
        target_compile_definitions(bench::${name} INTERFACE ${flag})
        set(${flag} ON PARENT_SCOPE)
    else()
        message(STATUS "The benchmarks leave out ${name}, which was not found")
    endif()
endfunction()

find_package(embree 4 CONFIG QUIET)
voxwalk_add_peer(embree "${embree_FOUND}" embree)
if(embree_FOUND AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    # conda-forge's build needs the newer TBB and libstdc++ that lie beside it, which the run path finds.
    target_link_options(bench::embree INTERFACE LINKER:--allow-shlib-undefined)
endif()

find_package(octomap CONFIG QUIET)
voxwalk_add_peer(octomap "${octomap_FOUND}" octomap octomath)
if(octomap_FOUND AND NOT MSVC)
    target_compile_options(bench::octomap INTERFACE -Wno-cpp) # it includes <ciso646>, which warns of itself
endif()

# OpenVDB installs no package configuration file.
find_library(OPENVDB_LIBRARY openvdb)
find_library(TBB_LIBRARY tbb)
find_path(OPENVDB_HEADERS openvdb/openvdb.h)
find_path(NANOVDB_HEADERS nanovdb/util/OpenToNanoVDB.h)
find_path(BOOST_HEADERS boost/version.hpp)
if(OPENVDB_LIBRARY AND TBB_LIBRARY AND OPENVDB_HEADERS AND BOOST_HEADERS)
    voxwalk_add_peer(openvdb ON ${OPENVDB_LIBRARY} tbb)
    target_include_directories(bench::openvdb INTERFACE ${OPENVDB_HEADERS} ${BOOST_HEADERS})
else()
    voxwalk_add_peer(openvdb OFF)
endif()

# Its grids are converted from OpenVDB's.
if(BENCH_HAS_OPENVDB AND NANOVDB_HEADERS)
    voxwalk_add_peer(nanovdb ON bench::openvdb)
    target_include_directories(bench::nanovdb INTERFACE ${NANOVDB_HEADERS})
else()
    voxwalk_add_peer(nanovdb OFF)
endif()
