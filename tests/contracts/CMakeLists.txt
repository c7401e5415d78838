inlier_test(contracts inlier::contracts inlier::pipeline)
