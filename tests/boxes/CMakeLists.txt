find_library(GMP_LIBRARY gmp REQUIRED)
find_library(GMPXX_LIBRARY gmpxx REQUIRED)
find_path(GMP_INCLUDE_DIR gmpxx.h REQUIRED)

voxwalk_add_test(boxes character_test.cpp contact_test.cpp sweep_test.cpp objects_test.cpp world_units_test.cpp)
target_include_directories(test-boxes SYSTEM PRIVATE ${GMP_INCLUDE_DIR})
target_link_libraries(test-boxes PRIVATE ${GMPXX_LIBRARY} ${GMP_LIBRARY})
