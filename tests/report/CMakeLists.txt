inlier_test(report inlier::report)
