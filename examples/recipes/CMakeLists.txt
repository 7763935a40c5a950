include(${PROJECT_SOURCE_DIR}/cmake/Stb.cmake)

set(recipes picking sight field_of_view player ct moving_objects destruction streaming replication)

# The demo builds without Eigen; the tests need it.
find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_FOUND OR VOXWALK_BUILD_TESTS)
    list(APPEND recipes lidar)
endif()

foreach(recipe IN LISTS recipes)
    string(REPLACE _ - name recipe-${recipe})
    voxwalk_add_program(${name} ${recipe}.cpp)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
if(TARGET recipe-lidar)
    target_link_libraries(recipe-lidar PRIVATE Eigen3::Eigen voxwalk-stb)
endif()
target_link_libraries(recipe-ct PRIVATE voxwalk-stb)
