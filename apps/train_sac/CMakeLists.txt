inlier_program(train_sac main.cpp inlier::agents inlier::envs inlier::export)
