inlier_test(candidates inlier::pipeline inlier::verdict inlier::report)
target_include_directories(candidates_test PRIVATE ${PROJECT_SOURCE_DIR}/libs/pipeline/src)
