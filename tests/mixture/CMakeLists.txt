inlier_test(mixture inlier::density)
inlier_program(mixture_answers answers.cpp inlier::density inlier::controller)
target_include_directories(mixture_answers PRIVATE ${PROJECT_SOURCE_DIR}/tests)
