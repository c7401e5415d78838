#pragma once

#include <span>
#include <vector>

#include "inlier/core/rng.hpp"
#include "inlier/kernels/simd.hpp"
#include "inlier/kernels/view.hpp"

namespace inlier::kernels {

struct Layer {
  Block weights;
  Block bias;  ///< One row, straight after the weights.

  /// Appends a layer to a buffer that has `size` floats so far.
  static Layer append(int& size, int rows, int cols, int outputs);
  /// Uniform within +-bound, as PyTorch starts its layers.
  void randomise(float* parameters, double bound, Rng& rng) const;
};

/// The shape of a ReLU network in a flat buffer. Hidden weights are [in, out], and the narrow
/// head's are [out, in], so that both run along the wide side.
struct Mlp {
  Mlp(int inputs, std::span<const int> widths, int outputs);

  void initialise(float* parameters, Rng& rng) const;

  int size = 0;
  std::vector<Layer> hidden;
  Layer head;
};

/// Samples [first, first + count) of a batch.
struct Range {
  int first = 0;
  int count = 0;

  /// One of `parts` nearly equal pieces of [0, total).
  static Range piece(int total, int part, int parts);
};

/// The memory for passing one batch through an Mlp, and back by hand. Outputs and their
/// derivatives are [outputs, B]: samples run along the columns. Threads may work on separate
/// ranges.
class MlpPass {
 public:
  /// `precision` is for the products between hidden layers, where nearly all the time goes.
  MlpPass(Mlp mlp, int batch, Precision precision = Precision::float32);

  /// inputs: [B, in]
  void forward(const float* parameters, ConstView inputs, Range samples);
  [[nodiscard]] ConstView outputs() const { return outputs_.view(); }

  /// The derivative of the loss by each output, for the caller to fill.
  [[nodiscard]] View d_outputs() { return d_outputs_.view(); }

  /// Copies of the inner hidden weights as [out, in], which backward() reads.
  using Transposed = std::vector<Table>;
  [[nodiscard]] Transposed make_transposed() const;
  void transpose_weights(const float* parameters, Transposed& transposed) const;

  /// Carries d_outputs() back to the first hidden layer.
  void backward(const float* parameters, const Transposed& transposed, Range samples);

  /// After backward() on the whole batch: writes one of `parts` shares of the gradient, and calls
  /// `done(first, last)` with each stretch of the buffer that it has finished.
  template <class Done>
  void weight_gradient(ConstView inputs, float* gradient, int part, int parts, Done done) const {
    for (int layer = 0; layer < std::ssize(mlp_.hidden); ++layer) {
      const Range stretch = hidden_gradient(layer, inputs, gradient, part, parts);
      done(stretch.first, stretch.first + stretch.count);
    }
    if (part != 0) return;
    head_gradient(gradient);
    done(mlp_.head.weights.offset, mlp_.size);
  }

  /// The same for the whole gradient, added to what `gradient` holds.
  void add_weight_gradient(ConstView inputs, float* gradient) const;

  /// After backward(): out[count, samples] is the derivative by inputs [first, first + count).
  void input_gradient(const float* parameters, int first, View out) const;

  /// After backward(): [B, width], the derivative by the first hidden layer's sums.
  [[nodiscard]] ConstView first_deltas() const { return deltas_.front().view(); }

  /// After forward(): keeps only these samples, given in rising order, as the first of the batch.
  void keep(std::span<const int> samples);

 private:
  Range hidden_gradient(int layer, ConstView inputs, float* gradient, int part, int parts,
                        bool accumulate = false) const;
  void head_gradient(float* gradient, bool accumulate = false) const;

  [[nodiscard]] Precision precision_of(std::size_t layer) const {
    return layer > 0 ? precision_ : Precision::float32;
  }

  Mlp mlp_;
  Precision precision_;
  std::vector<Table> activations_;
  std::vector<Table> deltas_;
  Table outputs_;
  Table d_outputs_;
};

}  // namespace inlier::kernels
