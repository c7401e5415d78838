inlier_library(controller PUBLIC inlier::core PRIVATE inlier::kernels)
# Nothing reads the floating-point flags, and keeping them would keep its loops scalar.
set_source_files_properties(src/evaluator.cpp PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-O3")
