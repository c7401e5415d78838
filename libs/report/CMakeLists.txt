inlier_library(report PUBLIC inlier::core)
