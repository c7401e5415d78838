inlier_test(core inlier::core)
