voxwalk_add_test(octree edits.cpp memory.cpp growth.cpp snapshots.cpp)
