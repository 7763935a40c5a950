voxwalk_add_test(io formats.cpp native.cpp saving.cpp vox.cpp)
target_compile_definitions(test-io PRIVATE SAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

find_program(STRACE strace)
if(STRACE AND TARGET voxwalk-render AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME io-flushes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/flush_test.sh $<TARGET_FILE:voxwalk-render>)
    set_tests_properties(io-flushes PROPERTIES SKIP_RETURN_CODE 77)
endif()
