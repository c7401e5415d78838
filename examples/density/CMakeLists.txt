cmake_minimum_required(VERSION 3.28)
project(density LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(inlier 0.1 REQUIRED COMPONENTS density)

add_executable(density main.cpp)
target_link_libraries(density PRIVATE inlier::density)
