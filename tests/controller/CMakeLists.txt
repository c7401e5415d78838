inlier_test(controller inlier::controller inlier::envs inlier::train)
