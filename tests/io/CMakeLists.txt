voxwalk_add_test(io io.cpp)
target_compile_definitions(test-io PRIVATE VERSION1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/version1.vxw")
