inlier_benchmark(sac inlier::agents inlier::envs)
