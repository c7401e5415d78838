cmake_minimum_required(VERSION 3.28)
project(own_kinds LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(inlier 0.1 REQUIRED)

add_executable(own_kinds main.cpp)
target_link_libraries(own_kinds PRIVATE inlier::cli inlier::envs)
