find_package(CLI11 REQUIRED)

voxwalk_add_program(voxwalk-walk-table walk_table.cpp)
target_link_libraries(voxwalk-walk-table PRIVATE CLI11::CLI11)

add_test(NAME walk-table COMMAND voxwalk-walk-table)
set_tests_properties(walk-table PROPERTIES PASS_REGULAR_EXPRESSION "1 +0 +-1 +0 +0\\.75 +1\\.2 +1\\.75 +1\\.2")
