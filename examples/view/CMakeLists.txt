find_package(SDL2 CONFIG QUIET)
if(NOT SDL2_FOUND)
    message(STATUS "voxwalk-view is left out, as SDL2 was not found")
    return()
endif()
find_package(CLI11 REQUIRED)

voxwalk_add_program(voxwalk-view main.cpp)
target_link_libraries(voxwalk-view PRIVATE CLI11::CLI11 SDL2::SDL2)
