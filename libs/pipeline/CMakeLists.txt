inlier_library(pipeline
  PUBLIC inlier::core inlier::data inlier::density inlier::envs inlier::world_model inlier::agents
  PRIVATE inlier::report)
