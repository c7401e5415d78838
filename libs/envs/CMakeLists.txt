inlier_library(envs PUBLIC inlier::core PRIVATE muparser::muparser)
