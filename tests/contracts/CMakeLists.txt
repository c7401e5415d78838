inlier_test(contracts inlier::contracts inlier::pipeline)
# Its fits take minutes, so two processes share them.
add_test(NAME contracts_rest COMMAND contracts_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(contracts PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=0")
set_tests_properties(contracts_rest PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=1")
