inlier_test(world_model inlier::world_model inlier::envs inlier::train inlier::data inlier::nn)
