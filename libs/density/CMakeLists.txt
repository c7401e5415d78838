inlier_library(density PUBLIC inlier::core PRIVATE hwy::hwy)
