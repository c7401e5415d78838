inlier_program(train_gmm_q main.cpp inlier::agents inlier::envs CLI11::CLI11)
