include(${PROJECT_SOURCE_DIR}/cmake/Vulkan.cmake)
if(NOT TARGET voxwalk-vulkan)
    return()
endif()

voxwalk_add_test(shaders rays.cpp updates.cpp)
target_link_libraries(test-shaders PRIVATE voxwalk-vulkan)
target_compile_definitions(test-shaders PRIVATE CASE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/../conformance")
voxwalk_add_shader(test-shaders glsl queries.comp)
voxwalk_add_shader(test-shaders hlsl queries.hlsl -D -e main)
voxwalk_add_shader(test-shaders glsl-filtered queries.comp -DFILTERED)
voxwalk_add_shader(test-shaders hlsl-filtered queries.hlsl -DFILTERED -D -e main)

if(NOT TARGET voxwalk-shader)
    return()
endif()
add_test(NAME shader-program COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/program_test.sh $<TARGET_FILE:voxwalk-shader>
    ${CMAKE_CURRENT_SOURCE_DIR}/../io/version2.vxw)
