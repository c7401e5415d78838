inlier_test(metrics_files inlier::train)
