inlier_library(kernels PUBLIC inlier::core PRIVATE hwy::hwy)
