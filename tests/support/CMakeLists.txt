# The references that several test programs share, compiled once.

add_library(voxwalk-test-scene STATIC scene.cpp)
target_link_libraries(voxwalk-test-scene PUBLIC voxwalk::compiled)

# A cross compiler has no GMP.
if(CMAKE_CROSSCOMPILING)
    return()
endif()

find_path(GMP_INCLUDE_DIR gmpxx.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(GMPXX_LIBRARY gmpxx REQUIRED)

add_library(voxwalk-test-oracle STATIC oracle.cpp)
target_include_directories(voxwalk-test-oracle SYSTEM PRIVATE ${GMP_INCLUDE_DIR})
target_link_libraries(voxwalk-test-oracle PUBLIC voxwalk::compiled PRIVATE ${GMPXX_LIBRARY} ${GMP_LIBRARY})
