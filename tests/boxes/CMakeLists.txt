find_library(GMP_LIBRARY gmp REQUIRED)
find_library(GMPXX_LIBRARY gmpxx REQUIRED)
voxwalk_add_test(boxes sweep_test.cpp objects_test.cpp)
target_link_libraries(test-boxes PRIVATE ${GMPXX_LIBRARY} ${GMP_LIBRARY})
