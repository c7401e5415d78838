inlier_test(mixture inlier::density)
inlier_program(mixture_answers answers.cpp inlier::density)
