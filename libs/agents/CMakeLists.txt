inlier_library(agents PUBLIC inlier::core inlier::density inlier::train inlier::nn inlier::loops)
