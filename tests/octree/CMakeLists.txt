voxwalk_add_test(octree octree.cpp)
