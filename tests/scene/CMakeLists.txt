voxwalk_add_test(scene scene.cpp pictures.cpp)
