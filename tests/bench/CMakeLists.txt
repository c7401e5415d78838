inlier_benchmark(sac inlier::agents inlier::envs)
inlier_benchmark(kde inlier::density)
inlier_benchmark(region inlier::density inlier::envs)
