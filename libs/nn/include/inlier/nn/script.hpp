#pragma once

#include <memory>
#include <string>
#include <vector>

#include "inlier/core/archive.hpp"

namespace inlier::nn {

/// TorchScript methods as text, so that writing one needs no LibTorch. Each tensor and text becomes
/// `self.NAME`. Users' text never goes into the source.
struct Script {
  std::string source;
  Archive data;
};

/// The bytes of a TorchScript file with the script's methods and attributes, and `window`.
std::string compile(const Script& script, int window);

/// A TorchScript file, without LibTorch's headers. It is a program: load only those that you trust.
class LoadedScript {
 public:
  /// Throws InputError, starting with `source`, if the bytes are no TorchScript module.
  LoadedScript(const std::string& bytes, const std::string& source);

  /// The operators and calls in a method's own body, such as `aten::relu`, in order.
  [[nodiscard]] std::vector<std::string> operations(const std::string& method) const;
  /// The result's elements, as float32.
  [[nodiscard]] std::vector<float> call(const std::string& method,
                                        const std::vector<Tensor>& arguments) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace inlier::nn
