#pragma once

#include <string>
#include <vector>

#include "inlier/core/registry.hpp"
#include "inlier/loops/step_test.hpp"

namespace inlier::cli {

struct StepTestArguments {
  std::string source;
  std::string out;
  std::vector<std::string> settings;
  TestOptions options;
  double percent = 100 * TestOptions().error_rise;
  bool force = false;
  bool json = false;
};
int step_test_command(const StepTestArguments& arguments, const Registry& registry);

/// The controllers side by side, and the settings of a run whose agent is `pid`.
void print_loops(const Json& summary);

}  // namespace inlier::cli
