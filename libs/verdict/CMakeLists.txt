inlier_library(verdict PUBLIC inlier::world_model inlier::train inlier::report)
