# It takes two sources in place of their libraries, so that the thread sanitiser builds no others.
inlier_test(threads Threads::Threads)
set(libs ${PROJECT_SOURCE_DIR}/libs)
target_sources(threads_test PRIVATE ${libs}/core/src/parallel.cpp ${libs}/kernels/src/worker_pair.cpp)
target_include_directories(threads_test PRIVATE ${libs}/core/include ${libs}/kernels/include)
target_compile_features(threads_test PRIVATE cxx_std_20)
