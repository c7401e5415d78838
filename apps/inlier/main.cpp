#include "inlier/cli/cli.hpp"

int main(int argc, char** argv) { return inlier::cli::run(argc, argv, inlier::builtins()); }
