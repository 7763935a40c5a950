find_package(glm REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

voxwalk_add_test(geometry geometry.cpp)
target_link_libraries(test-geometry PRIVATE glm::glm Eigen3::Eigen)
