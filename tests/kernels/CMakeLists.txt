inlier_test(kernels inlier::kernels)
