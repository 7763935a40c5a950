# The demo builds without Vulkan; the tests need it.
find_package(Vulkan QUIET COMPONENTS glslangValidator)
if(NOT Vulkan_FOUND AND NOT VOXWALK_BUILD_TESTS OR CMAKE_CROSSCOMPILING)
    return()
endif()
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)
find_package(CLI11 REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Stb.cmake)

add_library(voxwalk-vulkan STATIC vulkan.cpp)
target_include_directories(voxwalk-vulkan PUBLIC .)
target_link_libraries(voxwalk-vulkan PUBLIC Vulkan::Vulkan PRIVATE voxwalk::voxwalk)
voxwalk_enable_warnings(voxwalk-vulkan)

# voxwalk_add_shader(PROGRAM NAME SOURCE [OPTION...]) compiles a compute shader to NAME.spv, in the SHADER_FOLDER of PROGRAM.
function(voxwalk_add_shader program name source)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
    add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d VERBATIM
        COMMAND ${Vulkan_GLSLANG_VALIDATOR_EXECUTABLE} --quiet -V -S comp -I${PROJECT_SOURCE_DIR}/include ${ARGN}
                --depfile ${output}.d -o ${output} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    target_sources(${program} PRIVATE ${output})
    target_compile_definitions(${program} PRIVATE SHADER_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

voxwalk_add_program(voxwalk-shader main.cpp)
target_link_libraries(voxwalk-shader PRIVATE CLI11::CLI11 voxwalk-stb voxwalk-vulkan)
voxwalk_add_shader(voxwalk-shader draw draw.comp)
