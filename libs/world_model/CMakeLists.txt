inlier_library(world_model PUBLIC inlier::core inlier::kernels PRIVATE inlier::nn)
