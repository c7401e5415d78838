inlier_library(cli
  PUBLIC inlier::pipeline
  PRIVATE inlier::contracts inlier::export inlier::report inlier::reproduce CLI11::CLI11 indicators::indicators)
target_compile_definitions(inlier_cli PRIVATE INLIER_VERSION="${PROJECT_VERSION}")
inlier_program(inlier main.cpp inlier::cli)
inlier_install_program(inlier)

set(demo ${PROJECT_SOURCE_DIR}/examples/pendulum.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${demo})
file(READ ${demo} text)
file(CONFIGURE OUTPUT generated/demo_config.inc CONTENT "R\"json(@text@)json\"\n" @ONLY)
set_property(SOURCE src/demo_command.cpp
             PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
