cmake_minimum_required(VERSION 3.28)
project(inlier VERSION 0.1.0 LANGUAGES C CXX)

option(INLIER_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

inlier_add_subdirectories(libs)
inlier_add_subdirectories(apps)
if(INLIER_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_custom_target(benchmarks)
  inlier_add_subdirectories(tests)
endif()
