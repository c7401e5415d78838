inlier_test(live inlier::controller)
