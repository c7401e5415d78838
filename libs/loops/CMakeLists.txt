inlier_library(loops PUBLIC inlier::core)
