inlier_test(agents inlier::agents)
