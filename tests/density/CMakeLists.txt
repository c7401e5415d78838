inlier_test(density inlier::density inlier::envs)
inlier_program(density_script_cases script_cases.cpp inlier::density inlier::envs)
