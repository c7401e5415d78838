inlier_test(mixture inlier::density)
