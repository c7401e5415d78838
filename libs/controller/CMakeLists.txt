inlier_library(controller PUBLIC inlier::core PRIVATE inlier::kernels)
