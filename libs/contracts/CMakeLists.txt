inlier_library(contracts
  PUBLIC inlier::core
  PRIVATE inlier::envs inlier::nn inlier::train inlier::world_model)
