# Runs first in a wheel's build. The compiler and the libraries come from the conda environment of
# the Python that builds it, whether that is activated or not, or lies under a venv.

execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
                OUTPUT_VARIABLE prefix COMMAND_ERROR_IS_FATAL ANY)

# What environment.yml lists before its tests.
file(READ ${CMAKE_SOURCE_DIR}/environment.yml text)
string(REGEX REPLACE ".*\ndependencies:(.*)# Tests.*" "\\1" text "${text}")
string(REGEX MATCHALL "- [^\n]+" packages "${text}")
list(TRANSFORM packages REPLACE "^- " "")

foreach(package IN LISTS packages)
  string(REGEX REPLACE "(-cpu)?([<=>].*)?$" "" name "${package}")
  file(GLOB installed ${prefix}/conda-meta/${name}-[0-9]*.json)
  if(NOT installed)
    list(JOIN packages "' '" all)
    message(FATAL_ERROR
      "inlier builds against conda-forge's C++ libraries, and this Python (${prefix}) has no "
      "${name} from there. Make an environment that has them, and install again with its pip:\n"
      "  conda create -n inlier -c conda-forge python=3.12 pip '${all}'\n"
      "  conda activate inlier\n")
  endif()
endforeach()

set(ENV{PATH} "${prefix}/bin:$ENV{PATH}")  # HDF5 is found by running its compiler wrapper.
set(CMAKE_PREFIX_PATH ${prefix} CACHE PATH "" FORCE)
set(CMAKE_C_COMPILER ${prefix}/bin/cc CACHE FILEPATH "" FORCE)
set(CMAKE_CXX_COMPILER ${prefix}/bin/c++ CACHE FILEPATH "" FORCE)
# So that a clone in any folder shares the cache of ./run.
set(CMAKE_CXX_COMPILER_LAUNCHER ${prefix}/bin/ccache base_dir=${CMAKE_SOURCE_DIR} hash_dir=false
    CACHE STRING "" FORCE)
