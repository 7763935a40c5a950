find_package(glm CONFIG REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

voxwalk_add_test(interface interface.cpp)
target_link_libraries(test-interface PRIVATE glm::glm Eigen3::Eigen)

voxwalk_add_program(test-instruction-set instruction_set.cpp)
foreach(name portable simd128 sse4 neon avx2 avx512)
    add_test(NAME instruction-set-${name} COMMAND test-instruction-set ${name})
    set_tests_properties(instruction-set-${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

voxwalk_add_program(test-misuse misuse.cpp)
target_compile_options(test-misuse PRIVATE -UNDEBUG -O0)
foreach(misuse view view-of-destroyed cursor for-each-cell for-each-hit for-each-run filter generate)
    add_test(NAME misuse-${misuse} COMMAND test-misuse ${misuse})
    set_tests_properties(misuse-${misuse} PROPERTIES PASS_REGULAR_EXPRESSION "voxwalk: the volume was edited")
endforeach()
add_test(NAME misuse-none COMMAND test-misuse none)

if(UNIX)
    add_test(NAME wrong-arguments COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wrong_arguments.sh ${CMAKE_CXX_COMPILER}
        -I${PROJECT_SOURCE_DIR}/include)
endif()
