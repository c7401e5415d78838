inlier_library(world_model
  PUBLIC inlier::core inlier::kernels inlier::density inlier::task inlier::envs
  PRIVATE inlier::loops inlier::nn)
target_compile_options(inlier_world_model PRIVATE -fopenmp-simd)  # The pragma alone, with no runtime.
