inlier_test(output_folder inlier::pipeline)
