# What find_package(voxwalk) reads. There is no dependency to find.
include(${CMAKE_CURRENT_LIST_DIR}/voxwalkTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Compiled.cmake)
