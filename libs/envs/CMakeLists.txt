inlier_library(envs PUBLIC inlier::core inlier::task)
target_compile_options(inlier_envs PRIVATE -fopenmp-simd)  # The pragma alone, with no runtime.
