voxwalk_add_test(regions regions.cpp)
