cmake_minimum_required(VERSION 3.28)
project(td3 LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(inlier 0.1 REQUIRED)

add_executable(td3 td3.cpp)
target_link_libraries(td3 PRIVATE inlier::cli inlier::nn inlier::train)
