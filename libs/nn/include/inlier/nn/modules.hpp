#pragma once

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>

#include <string>

#include "inlier/core/spec.hpp"

namespace inlier::nn {

/// Throws InputError, starting with `source`, if the bytes are not a TorchScript module.
torch::jit::Module load_module(const std::string& bytes, const std::string& source,
                               at::Device device);

/// The line of a LibTorch message that says what went wrong.
std::string cause_of(const std::exception& error);

/// Held around each call of a module. Profiling and fusing would change its bits between calls.
struct PlainInference {
  at::NoGradGuard no_gradients;
  torch::jit::GraphOptimizerEnabledGuard no_fusion{false};
};

}  // namespace inlier::nn
