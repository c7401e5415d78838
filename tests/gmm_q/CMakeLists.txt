inlier_test(gmm_q inlier::reproduce)
inlier_program(gmm_q_study study.cpp inlier::reproduce)
add_test(NAME train_gmm_q COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:train_gmm_q>
                                  -P ${CMAKE_CURRENT_SOURCE_DIR}/train_gmm_q.cmake)
