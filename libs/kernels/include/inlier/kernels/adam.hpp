#pragma once

#include <cstdint>
#include <span>

#include "inlier/core/checkpoint.hpp"
#include "inlier/kernels/view.hpp"

namespace inlier::kernels {

/// A flat buffer of weights, with its gradient and Adam's state (PyTorch's default betas).
class Parameters {
 public:
  explicit Parameters(int size);

  Buffer values;
  Buffer gradient;

  /// Begins a step. `decay` is AdamW's.
  void begin_step(double rate, double decay = 0);
  /// Takes that step for the weights [first, last), whose ends are multiples of kLine. If there is
  /// a `follower`, it moves the share `tau` towards the new weights in the same sweep.
  void apply(int first, int last, float* follower = nullptr, float tau = 0);
  void apply() { apply(0, static_cast<int>(values.size())); }

  /// Scales the gradient down to the norm `most`, if it is longer.
  void clip_gradient(double most);

  void checkpoint(Checkpoint& keep);

  struct Step {
    float size = 0;
    float epsilon = 0;
    float kept = 1;
  };

 private:
  Buffer mean_;
  Buffer square_;
  std::int64_t steps_ = 0;
  Step step_;
};

/// `peak` at share 0 of training, falling along a half cosine to `floor` times that at share 1.
double cosine_rate(double peak, double share, double floor = 0);

}  // namespace inlier::kernels
