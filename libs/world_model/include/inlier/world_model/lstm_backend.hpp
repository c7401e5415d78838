#pragma once

#include <memory>
#include <string>

#include "inlier/kernels/lstm.hpp"

namespace inlier {

/// Works out the gradient of an Lstm's mean squared error.
class LstmBackend {
 public:
  virtual ~LstmBackend() = default;
  /// windows: [B, window * inputs]. targets: [outputs, B]. Returns the loss.
  virtual float gradient(const float* parameters, kernels::ConstView windows,
                         kernels::ConstView targets, float* gradient) = 0;
};

/// Hand-derived, on SIMD kernels.
std::unique_ptr<LstmBackend> make_fused_lstm(const kernels::Lstm& lstm, int window, int batch);

/// LibTorch's LSTM and autograd: the reference, and the path for GPUs.
std::unique_ptr<LstmBackend> make_torch_lstm(const kernels::Lstm& lstm, const std::string& device);

}  // namespace inlier
