# Included by the user's project after it has taken voxwalk in: it must have gained only headers, shaders and C++23.

function(expect_empty what)
    if(ARGN)
        message(FATAL_ERROR "voxwalk brought in ${what}: ${ARGN}")
    endif()
endfunction()

get_property(found GLOBAL PROPERTY PACKAGES_FOUND)
get_property(not_found GLOBAL PROPERTY PACKAGES_NOT_FOUND)
list(REMOVE_ITEM found voxwalk Git) # FetchContent looks for Git
expect_empty("a search for packages" ${found} ${not_found})

get_target_property(is_optional voxwalk::compiled EXCLUDE_FROM_ALL)
if(NOT is_optional)
    message(FATAL_ERROR "voxwalk::compiled would be built even if nothing linked it")
endif()

if(voxwalk_SOURCE_DIR)
    get_directory_property(folders DIRECTORY ${voxwalk_SOURCE_DIR} SUBDIRECTORIES)
    get_directory_property(targets DIRECTORY ${voxwalk_SOURCE_DIR} BUILDSYSTEM_TARGETS)
    list(REMOVE_ITEM targets voxwalk voxwalk-compiled)
    expect_empty("things to build" ${folders} ${targets})
    foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_OPTIONS LINK_LIBRARIES)
        get_property(value TARGET voxwalk PROPERTY INTERFACE_${property})
        expect_empty(${property} ${value})
    endforeach()
endif()

# The shaders lie beside the headers, as docs/shaders.md says.
set(folder "$<LIST:GET,$<TARGET_PROPERTY:voxwalk::voxwalk,INTERFACE_INCLUDE_DIRECTORIES>,0>/voxwalk/shaders")
add_custom_target(shaders ALL VERBATIM
    COMMAND ${CMAKE_COMMAND} -E md5sum ${folder}/voxwalk.glsl ${folder}/voxwalk.hlsl ${folder}/search.inc)
