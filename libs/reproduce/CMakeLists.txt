inlier_library(reproduce
  PUBLIC inlier::core inlier::agents inlier::envs inlier::pipeline
  PRIVATE inlier::report)
