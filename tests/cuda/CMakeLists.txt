if(NOT VOXWALK_BUILD_CUDA)
    return()
endif()

function(add_device_test name)
    voxwalk_add_program(test-${name} device_test.cu LIBRARY voxwalk::voxwalk)
    target_link_libraries(test-${name} PRIVATE doctest::doctest)
    target_compile_options(test-${name} PRIVATE -Xcompiler=-O1 -DVOXWALK_NO_SIMD ${ARGN}) # host_lanes.cu has those
    add_test(NAME ${name} COMMAND test-${name} cases.txt reported.txt
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/../conformance)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_device_test(cuda)
add_device_test(cuda-fast-math --use_fast_math -DVOXWALK_TEST_FAST_MATH)

voxwalk_add_program(test-cuda-host-lanes host_lanes.cu LIBRARY voxwalk::voxwalk)
target_compile_options(test-cuda-host-lanes PRIVATE -Xcompiler=-O0)
add_test(NAME cuda-host-lanes COMMAND test-cuda-host-lanes)

add_library(test-cuda-registers OBJECT registers.cu)
target_link_libraries(test-cuda-registers PRIVATE voxwalk::voxwalk)
target_compile_options(test-cuda-registers PRIVATE -Xptxas=--verbose,--warn-on-spills,--warning-as-error -DVOXWALK_NO_SIMD)
set_target_properties(test-cuda-registers PROPERTIES CUDA_ARCHITECTURES 90-real)
