inlier_test(contracts inlier::pipeline)
