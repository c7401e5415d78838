inlier_program(train_gmm_q main.cpp inlier::agents inlier::envs inlier::export CLI11::CLI11)
