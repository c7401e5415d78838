# Found here, because a CUDA build of LibTorch enables a language, which no function may do.
if(NOT TARGET torch)
  find_package(Torch REQUIRED)
endif()
inlier_library(nn PUBLIC inlier::core inlier::kernels torch)
