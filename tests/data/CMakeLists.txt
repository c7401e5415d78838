inlier_test(data inlier::data)
