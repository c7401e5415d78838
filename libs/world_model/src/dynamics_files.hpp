#pragma once

#include <map>
#include <string>

#include "inlier/core/archive.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// The bytes of dynamics.pt and dynamics.safetensors, by name. `body` is the TorchScript that ends
/// `forward`. It finds the window as `rows` [B, window, spec.width()], and `data` on `self`.
std::map<std::string, std::string> dynamics_files(const Spec& spec, int window,
                                                  const std::string& body, Archive data);

}  // namespace inlier
