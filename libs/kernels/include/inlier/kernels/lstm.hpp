#pragma once

#include <vector>

#include "inlier/kernels/mlp.hpp"

namespace inlier::kernels {

/// The shape of one LSTM layer and a linear head on its last step, in a flat buffer.
struct Lstm {
  Lstm(int input_count, int unit_count, int output_count);

  /// The head starts at zero.
  void initialise(float* parameters, Rng& rng) const;

  int inputs;
  int units;
  int size = 0;
  Layer gates;  ///< [inputs + units, 4 units], in PyTorch's order: input, forget, cell, output.
  Layer head;   ///< [outputs, units]
};

/// The memory for passing one batch of windows through an Lstm, and back by hand.
class LstmPass {
 public:
  /// Without `for_training` it keeps too little for backward(), and so stays in cache.
  LstmPass(const Lstm& lstm, int window, int batch, bool for_training);

  /// windows: [B, window * inputs], oldest first, with B up to the batch. Returns [outputs, B].
  ConstView forward(const float* parameters, ConstView windows);

  /// d_outputs: [outputs, B]. Writes the whole gradient.
  void backward(const float* parameters, ConstView d_outputs, float* gradient);
  /// In place of backward(): writes the derivative by the windows.
  void input_gradient(const float* parameters, ConstView d_outputs, View d_windows);

 private:
  struct Step {
    Table joined;  // [B, inputs + units]: this step's input, and the previous output
    Table gates;
    Table cell;  // Before this step
    Table squashed_cell;
  };
  /// Calls `visit(time, d_gates)` for each step, newest first.
  template <class Visit>
  void unroll_back(const float* parameters, ConstView d_outputs, Visit visit);
  Step& step(int time) { return steps_[time % steps_.size()]; }

  Lstm lstm_;
  int window_;
  std::vector<Step> steps_;
  Table outputs_;
  Table recurrent_transposed_;
  Table d_hidden_;
  Table d_cell_;
};

}  // namespace inlier::kernels
