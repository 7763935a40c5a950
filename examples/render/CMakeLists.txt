find_package(CLI11 REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Stb.cmake)

voxwalk_add_program(voxwalk-render main.cpp)
target_link_libraries(voxwalk-render PRIVATE CLI11::CLI11 voxwalk-stb)
if(VOXWALK_BUILD_CUDA)
    target_sources(voxwalk-render PRIVATE gpu.cu)
    target_compile_definitions(voxwalk-render PRIVATE EXAMPLE_HAS_CUDA)
endif()
