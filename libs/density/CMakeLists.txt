inlier_library(density PUBLIC inlier::core PRIVATE inlier::kernels hwy::hwy)
