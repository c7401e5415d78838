inlier_library(nn PUBLIC inlier::core inlier::kernels torch)
