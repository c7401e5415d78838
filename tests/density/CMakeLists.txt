inlier_test(density inlier::density inlier::controller inlier::data inlier::envs)
inlier_program(density_study study.cpp inlier::density inlier::envs)
set_target_properties(density_study PROPERTIES EXCLUDE_FROM_ALL ON)
