# The target voxwalk::compiled: voxwalk, with its kernels compiled once and always optimised.
# It is defined in the user's own build, however voxwalk got there, and is built only if something links it.
if(TARGET voxwalk::compiled)
    return()
endif()

file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/voxwalk_kernels.cpp CONTENT "#include <voxwalk/kernels.hpp>\n")
add_library(voxwalk-compiled STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/voxwalk_kernels.cpp)
add_library(voxwalk::compiled ALIAS voxwalk-compiled)
target_link_libraries(voxwalk-compiled PUBLIC voxwalk::voxwalk)
target_compile_features(voxwalk-compiled PUBLIC cxx_std_23)
target_compile_definitions(voxwalk-compiled PUBLIC VOXWALK_SEPARATE_KERNELS)
target_compile_options(voxwalk-compiled PRIVATE -O2)
# MSVC refuses to optimise code that has its run-time checks.
set_target_properties(voxwalk-compiled PROPERTIES POSITION_INDEPENDENT_CODE ON MSVC_RUNTIME_CHECKS "")
