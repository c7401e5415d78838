inlier_library(envs PUBLIC inlier::core inlier::density PRIVATE muparser::muparser)
