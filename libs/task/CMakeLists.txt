inlier_library(task PUBLIC inlier::core inlier::density PRIVATE muparser::muparser)
