find_package(Eigen3 REQUIRED NO_MODULE)

foreach(recipe IN ITEMS picking sight field_of_view player lidar ct moving_objects)
    string(REPLACE _ - name recipe-${recipe})
    voxwalk_add_program(${name} ${recipe}.cpp)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(recipe-lidar PRIVATE Eigen3::Eigen)
