# How the project's own programs are built. Users of the library see none of this.

# No cross compiler is packaged at version 16 yet.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "voxwalk's own programs need GCC 16, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and scanning reads every file twice
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
find_package(Threads REQUIRED)

option(VOXWALK_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

if(VOXWALK_BUILD_CUDA)
    # The H100's machine code, and PTX that any GPU since the RTX 20 series compiles when it first runs.
    if(NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real CACHE STRING "The GPUs to build for")
    endif()
    set(CMAKE_CUDA_STANDARD 20) # the newest that nvcc takes
    enable_language(CUDA)
    if(VOXWALK_WARNINGS_AS_ERRORS)
        add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
    endif()
endif()

function(voxwalk_enable_warnings target)
    if(NOT MSVC)
        target_compile_options(${target} PRIVATE
            "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wshadow>"
            "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${VOXWALK_WARNINGS_AS_ERRORS}>>:-Werror>")
    endif()
endfunction()
voxwalk_enable_warnings(voxwalk-compiled)
target_compile_options(voxwalk-compiled PRIVATE ${VOXWALK_KERNEL_OPTIONS}) # -O0, where they are only linked
set_target_properties(voxwalk-compiled PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)

# voxwalk_add_program(NAME SOURCE... [LIBRARY TARGET]) builds a program on that form of voxwalk, or on voxwalk::compiled.
function(voxwalk_add_program name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" LIBRARY "")
    if(NOT given_LIBRARY)
        set(given_LIBRARY voxwalk::compiled)
    endif()
    add_executable(${name} ${given_UNPARSED_ARGUMENTS})
    target_link_libraries(${name} PRIVATE ${given_LIBRARY} Threads::Threads)
    voxwalk_enable_warnings(${name})
endfunction()

# voxwalk_add_folders([FOLDER...]) adds those folders, or else every folder here that has a CMakeLists.txt.
function(voxwalk_add_folders)
    file(GLOB lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
    list(TRANSFORM lists REPLACE "/CMakeLists.txt" "" OUTPUT_VARIABLE folders)
    if(ARGN)
        set(folders ${ARGN})
    endif()
    foreach(folder IN LISTS folders)
        add_subdirectory(${folder})
    endforeach()
endfunction()
