inlier_test(kernels inlier::kernels)
target_include_directories(kernels_test PRIVATE ${PROJECT_SOURCE_DIR}/libs/kernels/src)
