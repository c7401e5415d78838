inlier_test(train inlier::train)
