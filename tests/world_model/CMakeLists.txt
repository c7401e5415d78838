inlier_test(world_model inlier::world_model inlier::train inlier::data)
