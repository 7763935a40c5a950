# The floating-point modes are set at run time, so two builds of one source cover them all.

function(run_cases name program)
    add_test(NAME ${name} COMMAND ${program} ${ARGN} cases.txt reported.txt
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_compile_options(-O2)
voxwalk_add_program(test-conformance conformance.cpp)
run_cases(conformance test-conformance)
run_cases(conformance-flush-to-zero test-conformance --flush-to-zero)
run_cases(conformance-traps test-conformance --traps)
run_cases(conformance-flush-to-zero-traps test-conformance --flush-to-zero --traps)

# This build has its own copy of the kernels. It stays out of the compilation database, to be linted once.
if(NOT MSVC)
    voxwalk_add_program(test-conformance-fast-math conformance.cpp LIBRARY voxwalk::voxwalk)
    target_compile_options(test-conformance-fast-math PRIVATE -ffast-math)
    target_link_options(test-conformance-fast-math PRIVATE -ffast-math)
    set_target_properties(test-conformance-fast-math PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    run_cases(conformance-fast-math test-conformance-fast-math)
endif()
