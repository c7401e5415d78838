inlier_library(envs PUBLIC inlier::core inlier::task)
