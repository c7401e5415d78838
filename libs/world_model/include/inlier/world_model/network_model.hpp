#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "inlier/kernels/mlp.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

/// The change of the observations = a linear model of the window + a ReLU network of it. The
/// network's second n outputs are the logarithm of the noise's size there.
class NetworkModel final : public Dynamics {
 public:
  static constexpr float kMostLogSpread = 3;

  /// It predicts no change until it is trained.
  NetworkModel(const Spec& spec, int window, int units);

  [[nodiscard]] int window() const override { return linear.window(); }
  void predict(const History& history, int first_lane, Rows next) const override;
  void predict_with_spread(const History& history, int first_lane, Rows next,
                           Rows spread) const override;
  [[nodiscard]] bool starts_from_rest() const override { return learned_openings; }
  [[nodiscard]] PullBack pull_back(int lanes) const override;
  [[nodiscard]] std::int64_t cost() const override { return mlp.size; }
  [[nodiscard]] int units() const { return mlp.head.weights.cols; }
  void checkpoint(Checkpoint& keep);

  LinearModel linear;
  kernels::Mlp mlp;
  kernels::Buffer parameters;
  Vector output_scale;  ///< [n]: from the network's outputs to the log's units.
  bool learned_openings = false;

 private:
  [[nodiscard]] kernels::MlpPass forward(const History& history, int first_lane, Rows next) const;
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
