voxwalk_add_test(integrate integrate.cpp)
