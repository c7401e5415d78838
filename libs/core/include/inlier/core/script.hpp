#pragma once

#include <string>

#include "inlier/core/checkpoint.hpp"

namespace inlier {

/// TorchScript methods as text, so that writing one needs no LibTorch. Each tensor becomes
/// `self.NAME`. Parts share one module, so prefix names with the part (`policy_`, `region_`).
/// Users' text never goes into the source.
struct Script {
  std::string source;
  Archive data;

  /// Adds another part's methods and tensors.
  void include(const Script& other);

  void checkpoint(Checkpoint& keep) {
    keep("source", source);
    keep("data", data);
  }
};

}  // namespace inlier
