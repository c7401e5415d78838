inlier_library(contracts
  PUBLIC inlier::core
  PRIVATE inlier::controller inlier::envs inlier::train inlier::world_model)
