find_package(octomap CONFIG REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

voxwalk_add_test(map files.cpp scans.cpp)
target_link_libraries(test-map PRIVATE octomap octomath Eigen3::Eigen)
target_compile_options(test-map PRIVATE -Wno-cpp) # OctoMap includes <ciso646>, which warns of itself
