# The floating-point modes are set at run time, so three builds of one source cover them all.

function(run_cases name program)
    add_test(NAME ${name} COMMAND ${program} ${ARGN} cases.txt reported.txt
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# add_variant(NAME FLAG...) builds the source again. It stays out of the compilation database, to be linted once.
function(add_variant name)
    voxwalk_add_program(test-${name} conformance.cpp)
    target_compile_options(test-${name} PRIVATE ${ARGN})
    target_link_options(test-${name} PRIVATE ${ARGN})
    set_target_properties(test-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    run_cases(${name} test-${name})
endfunction()

voxwalk_add_program(test-conformance conformance.cpp)
run_cases(conformance test-conformance)
run_cases(conformance-flush-to-zero test-conformance --flush-to-zero)
run_cases(conformance-traps test-conformance --traps)
run_cases(conformance-flush-to-zero-traps test-conformance --flush-to-zero --traps)

if(NOT MSVC)
    add_variant(conformance-fast-math -ffast-math)
endif()
if(NOT WIN32 AND NOT CMAKE_CROSSCOMPILING)
    add_variant(conformance-unoptimised-sanitized -O0 -UNDEBUG
        -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
endif()
