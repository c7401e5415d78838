inlier_test(envs inlier::envs inlier::train)
