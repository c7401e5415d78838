inlier_program(train_world_model main.cpp inlier::world_model inlier::envs inlier::train)
