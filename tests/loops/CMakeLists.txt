inlier_test(loops inlier::loops inlier::controller inlier::data)
