# The target voxwalk-stb reads and writes PNG files. stb comes as headers alone on most systems, so it is built here.
include_guard(GLOBAL)

find_path(STB_HEADERS stb_image_write.h PATH_SUFFIXES stb REQUIRED)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/stb.cpp CONTENT [[
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb_image.h>

// The compressor crashes on a null pointer, so its allocations throw.
#include <new>
static void* checked(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }
#define STBIW_MALLOC(size) checked(malloc(size))
#define STBIW_REALLOC(memory, size) checked(realloc(memory, size))
#define STBIW_FREE(memory) free(memory)
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>
]])
add_library(voxwalk-stb STATIC ${PROJECT_BINARY_DIR}/stb.cpp)
target_include_directories(voxwalk-stb SYSTEM PUBLIC ${STB_HEADERS})
# It is not this project's code to lint, or to check for undefined behaviour.
set_target_properties(voxwalk-stb PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
if(NOT MSVC)
    target_compile_options(voxwalk-stb PRIVATE -fno-sanitize=undefined)
endif()
