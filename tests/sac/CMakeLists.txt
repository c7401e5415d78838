inlier_test(sac inlier::agents inlier::envs)
