cmake_minimum_required(VERSION 4.4)
project(test_package CXX)

find_package(voxwalk REQUIRED)
add_executable(test_package main.cpp)
target_link_libraries(test_package PRIVATE voxwalk::voxwalk)
