# The target voxwalk-vulkan runs compute shaders. It is left out where Vulkan or glslang is missing, unless tests are built.
include_guard(GLOBAL)

if(CMAKE_CROSSCOMPILING)
    return()
elseif(VOXWALK_BUILD_TESTS)
    find_package(Vulkan REQUIRED COMPONENTS glslangValidator GLOBAL)
else()
    find_package(Vulkan QUIET COMPONENTS glslangValidator GLOBAL)
endif()
if(NOT Vulkan_FOUND OR NOT Vulkan_GLSLANG_VALIDATOR_EXECUTABLE)
    return()
endif()

add_library(voxwalk-vulkan STATIC ${PROJECT_SOURCE_DIR}/examples/shader/vulkan.cpp)
target_include_directories(voxwalk-vulkan PUBLIC ${PROJECT_SOURCE_DIR}/examples/shader)
target_link_libraries(voxwalk-vulkan PUBLIC Vulkan::Vulkan PRIVATE voxwalk::voxwalk)
voxwalk_enable_warnings(voxwalk-vulkan)

# voxwalk_add_shader(PROGRAM NAME SOURCE [OPTION...]) compiles a compute shader to NAME.spv, in the SHADER_FOLDER of PROGRAM.
function(voxwalk_add_shader program name source)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
    add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d VERBATIM
        COMMAND $CACHE{Vulkan_GLSLANG_VALIDATOR_EXECUTABLE} --quiet -V -S comp -I${PROJECT_SOURCE_DIR}/include ${ARGN}
                --depfile ${output}.d -o ${output} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    target_sources(${program} PRIVATE ${output})
    target_compile_definitions(${program} PRIVATE SHADER_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
