# The examples are projects of their own, which the tests here build against the installed package.
# This target only gives clang-tidy and editors their flags.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.cpp)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(examples PRIVATE inlier::cli)
inlier_warnings(examples)
