# How this project declares its targets. Each takes the sources that lie in its folder.

function(inlier_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Adds the libraries named, and those that they need.
function(inlier_add_libraries)
  foreach(name IN LISTS ARGN)
    if(NOT TARGET inlier_${name})
      add_subdirectory(libs/${name})
      get_target_property(needed inlier_${name} INLIER_NEEDS)
      inlier_add_libraries(${needed})
    endif()
  endforeach()
endfunction()

# Links `target`, and finds the packages that this takes: each is named by its targets' namespace.
# Records them in the property INLIER_PACKAGES, and our own libraries in INLIER_NEEDS.
function(inlier_link target)
  target_link_libraries(${target} ${ARGN})
  set(needs "")
  set(packages "")
  foreach(linked IN LISTS ARGN)
    if(linked MATCHES "^inlier::(.+)")
      list(APPEND needs ${CMAKE_MATCH_1})
    elseif(linked STREQUAL "torch")
      list(APPEND packages Torch)
    elseif(linked MATCHES "^(.+)::")
      list(APPEND packages ${CMAKE_MATCH_1})
      if(NOT TARGET ${linked})
        find_package(${CMAKE_MATCH_1} REQUIRED)
      endif()
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INLIER_NEEDS "${needs}" INLIER_PACKAGES "${packages}")
endfunction()

function(inlier_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-sign-compare
                                           -Wno-missing-field-initializers)
endfunction()

# inlier_library(NAME [PUBLIC targets...] [PRIVATE targets...]) makes inlier::NAME from src/.
function(inlier_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(inlier_${name} STATIC ${sources})
  add_library(inlier::${name} ALIAS inlier_${name})
  target_compile_features(inlier_${name} PUBLIC cxx_std_20)
  target_include_directories(inlier_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE src)
  inlier_link(inlier_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  inlier_warnings(inlier_${name})
  target_compile_options(inlier_${name} PRIVATE -fopenmp-simd)  # The pragma alone, with no runtime.
  inlier_install_library(${name})
endfunction()

# inlier_program(NAME SOURCE targets...)
function(inlier_program name source)
  add_executable(${name} ${source})
  inlier_link(${name} PRIVATE ${ARGN})
  inlier_warnings(${name})
endfunction()

# inlier_test(NAME targets...) makes NAME_test from this folder's *_test.cpp.
function(inlier_test name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  inlier_program(${name}_test "${sources}" ${ARGN} GTest::gmock_main)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_test PRIVATE -O1)  # Builds in half the time.
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# inlier_benchmark(NAME targets...) makes NAME_bench from NAME_bench.cpp, for ./run bench alone.
function(inlier_benchmark name)
  inlier_program(${name}_bench ${name}_bench.cpp ${ARGN})
  set_target_properties(${name}_bench PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(benchmarks ${name}_bench)
endfunction()
