# The conformance, edit, batch and render tests again, under ASan and UBSan and with the library's assertions on.
if(WIN32 OR CMAKE_CROSSCOMPILING)
    return()
endif()
find_package(glm CONFIG REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Stb.cmake)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF) # the sources are linted once

# A null pointer still crashes, and there are no virtual functions.
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=null,vptr -fno-sanitize-recover=all)
add_library(voxwalk-sanitized STATIC ${PROJECT_BINARY_DIR}/voxwalk_kernels.cpp)
target_link_libraries(voxwalk-sanitized PUBLIC voxwalk::voxwalk)
target_compile_definitions(voxwalk-sanitized PUBLIC VOXWALK_SEPARATE_KERNELS)
target_compile_options(voxwalk-sanitized PUBLIC ${sanitizers} -UNDEBUG -Og)
target_link_options(voxwalk-sanitized PUBLIC ${sanitizers})

voxwalk_add_program(test-conformance-sanitized ../conformance/conformance.cpp LIBRARY voxwalk-sanitized)
add_test(NAME conformance-sanitized COMMAND test-conformance-sanitized reported.txt --every-fifth cases.txt
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/../conformance)

voxwalk_add_test(octree-sanitized ../octree/edits.cpp ../octree/memory.cpp ../octree/growth.cpp ../octree/snapshots.cpp LIBRARY voxwalk-sanitized)

# The conformance cases take the other line types through the batch kernels.
voxwalk_add_test(packets-sanitized ../query/packets.cpp ../query/wide_worlds.cpp ../support/scene.cpp
    LIBRARY voxwalk-sanitized)
set_target_properties(test-packets-sanitized PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(test-packets-sanitized PRIVATE ONLY_FLOAT_RAYS)

voxwalk_add_test(render-sanitized ../render/images.cpp ../render/lighting.cpp ../render/progressive.cpp
    LIBRARY voxwalk-sanitized)
target_link_libraries(test-render-sanitized PRIVATE glm::glm voxwalk-stb)
target_compile_definitions(test-render-sanitized PRIVATE GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/../render/golden")

# The widest lanes come from the same source as the others, and would only add to the time of the build.
voxwalk_add_test(threads-sanitized threads.cpp LIBRARY voxwalk::voxwalk)
target_compile_options(test-threads-sanitized PRIVATE -fsanitize=thread -Og)
target_compile_definitions(test-threads-sanitized PRIVATE VOXWALK_NO_AVX512)
target_link_options(test-threads-sanitized PRIVATE -fsanitize=thread)
