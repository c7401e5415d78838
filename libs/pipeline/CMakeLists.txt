inlier_library(pipeline
  PUBLIC inlier::core inlier::controller inlier::data inlier::density inlier::task inlier::envs
         inlier::world_model inlier::agents
  PRIVATE inlier::verdict inlier::export inlier::report)
set_property(SOURCE src/stages.cpp PROPERTY COMPILE_DEFINITIONS INLIER_VERSION="${PROJECT_VERSION}")

set(model ${PROJECT_SOURCE_DIR}/models/pendulum/sac/dynamics.safetensors)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model})
file(READ ${model} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
file(CONFIGURE OUTPUT generated/pendulum_dynamics.inc CONTENT "\"@bytes@\"sv\n" @ONLY)
target_include_directories(inlier_pipeline PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
