inlier_test(verdict inlier::verdict inlier::agents)
