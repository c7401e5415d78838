#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "inlier/kernels/lstm.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

/// The change of the observations = a linear model of the window + an LSTM over it.
class LstmModel final : public Dynamics {
 public:
  /// The LSTM adds nothing until it is trained.
  LstmModel(LinearModel linear_path, int units);

  [[nodiscard]] int window() const override { return linear.window(); }
  void predict(const History& history, int first_lane, Rows next) const override;
  [[nodiscard]] PullBack pull_back(int lanes) const override;
  [[nodiscard]] std::int64_t cost() const override {
    return is_linear() ? 0 : static_cast<std::int64_t>(window()) * lstm.size;
  }
  /// Where the LSTM never beat the linear model its head is still zero, and it is not run.
  [[nodiscard]] bool is_linear() const;
  void checkpoint(Checkpoint& keep);

  LinearModel linear;
  kernels::Lstm lstm;
  kernels::Buffer parameters;
  Vector output_scale;  ///< [n]: from the LSTM's outputs to the log's units.
};

/// Models of one shape, each fitted on its own fold, with the noise that they leave unexplained.
struct Ensemble {
  Spec spec;
  std::vector<std::shared_ptr<LstmModel>> members;
  /// Empty, or each member again with the smoothest response to its actions that forecasts about
  /// as well. Slow logged actions leave the response at other speeds unknown, and a policy that is
  /// tuned to one guess at it oscillates on the plant.
  std::vector<std::shared_ptr<LstmModel>> smoothed;
  Matrix residuals;  ///< [count, n]: centred one-step errors on held-out rows.

  /// The bytes of dynamics.pt, whose `forward` is the members' mean, and of dynamics.safetensors.
  [[nodiscard]] std::map<std::string, std::string> files() const;
  /// The members in a dynamics.safetensors, which holds no residuals.
  static Ensemble from_export(const Archive& archive);
  /// It restores into an empty Ensemble.
  void checkpoint(Checkpoint& keep);
};

}  // namespace inlier
