inlier_library(cli
  PUBLIC inlier::pipeline
  PRIVATE inlier::contracts inlier::export inlier::report inlier::reproduce CLI11::CLI11 indicators::indicators)
target_compile_definitions(inlier_cli PRIVATE INLIER_VERSION="${PROJECT_VERSION}")
inlier_program(inlier main.cpp inlier::cli)
inlier_install_program(inlier)
