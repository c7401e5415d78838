inlier_library(world_model
  PUBLIC inlier::core inlier::kernels inlier::density inlier::task inlier::envs
  PRIVATE inlier::loops inlier::nn)
