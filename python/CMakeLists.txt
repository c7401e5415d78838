find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
pybind11_add_module(inlier_python NO_EXTRAS ${sources})
inlier_link(inlier_python PRIVATE inlier::cli inlier::report)
inlier_warnings(inlier_python)
target_compile_definitions(inlier_python PRIVATE INLIER_VERSION="${PROJECT_VERSION}")
target_compile_options(inlier_python PRIVATE -O1)  # Builds faster, and the work is elsewhere.

set(package ${CMAKE_CURRENT_BINARY_DIR}/inlier)
set_target_properties(inlier_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

# A wheel has a C++ runtime of its own, so it must share no pybind11 state with torch's module.
target_compile_definitions(inlier_python PRIVATE PYBIND11_COMPILER_TYPE="inlier")

# Links make the build folder a package that imports in place.
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS inlier/*.py)
list(APPEND modules ${CMAKE_CURRENT_SOURCE_DIR}/inlier/live)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
