#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "inlier/kernels/mlp.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

/// The change of the observations = a linear model + a ReLU network, both of the window's sums over
/// blocks of rows. The network's second n outputs are the logarithm of the noise's size there.
class NetworkModel final : public Dynamics {
 public:
  static constexpr float kMostLogSpread = 3;
  static constexpr int kMostFeatures = 512;

  /// It predicts no change until it is trained.
  NetworkModel(const Spec& spec, int window, int units);

  [[nodiscard]] int window() const override { return linear.window(); }
  void predict(const History& history, int first_lane, Rows next) const override;
  void predict_with_spread(const History& history, int first_lane, Rows next,
                           Rows spread) const override;
  [[nodiscard]] bool starts_from_rest() const override { return learned_openings; }
  [[nodiscard]] PullBack pull_back(int lanes) const override;
  [[nodiscard]] std::shared_ptr<const Dynamics> taped() const override;
  [[nodiscard]] std::int64_t cost() const override { return mlp.size; }
  [[nodiscard]] int units() const { return mlp.head.weights.cols; }
  void checkpoint(Checkpoint& keep);

  /// The same weights for each row of the window, which is how they are stored and exported.
  struct Plain {
    LinearModel linear;
    kernels::Mlp mlp;
    kernels::Buffer parameters;
  };
  [[nodiscard]] Plain plain() const;

  LinearModel linear;
  kernels::Mlp mlp;
  kernels::Buffer parameters;
  Vector output_scale;  ///< [n]: from the network's outputs to the log's units.
  bool learned_openings = false;

 private:
  class Taped;

  void forward(const History& history, int first_lane, Rows next, kernels::MlpPass& pass) const;
  void take(const Plain& stored);

  LinearModel plain_shape_;
};

/// NetworkModels of one shape, each fitted on its own fold, and the noise that they leave.
struct NetworkEnsemble {
  Spec spec;
  std::vector<std::shared_ptr<NetworkModel>> members;
  Matrix residuals;  ///< [count, n]: centred one-step errors on held-out rows, over their spread.

  /// The bytes of dynamics.pt, whose `forward` is the members' mean, and of dynamics.safetensors.
  [[nodiscard]] std::map<std::string, std::string> files() const;
  /// It restores into an empty one.
  void checkpoint(Checkpoint& keep);
};

}  // namespace inlier
