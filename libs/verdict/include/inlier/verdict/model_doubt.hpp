#pragma once

#include <Eigen/Cholesky>
#include <memory>
#include <vector>

#include "inlier/core/verdict.hpp"
#include "inlier/world_model/fitted_models.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

/// The plants that explain the logs about as well as the world model: a member plus a correction
/// that is linear in features of the window. The logs pin the correction down where they have
/// rows. Elsewhere it may be as large as the plant's own changes.
class ModelDoubt {
 public:
  /// [features, n], in the log's units.
  using Correction = Matrix;

  /// What the logged actions had to do with the noise.
  enum class Actions : std::uint8_t {
    excited,
    /// A fixed controller set them, so all that looks like noise may be their effect.
    confounded,
  };

  ModelDoubt(const FittedModels& models, const Part& part, Actions actions);
  ModelDoubt(const ModelDoubt&) = delete;
  ModelDoubt& operator=(const ModelDoubt&) = delete;

  /// The rows of history that its plants read, which may be more than the world model does.
  [[nodiscard]] int window() const { return window_; }
  /// The first scoring member, with what the features still explain of its errors. It borrows from
  /// this.
  [[nodiscard]] const std::shared_ptr<const Dynamics>& mended() const { return mended_; }

  /// [count, features]. `history` has the plant's own columns.
  [[nodiscard]] Matrix features(const History& history, int first_lane, int count) const;
  [[nodiscard]] Correction no_correction() const;

  /// The correction at the edge of the 95% region that most raises a cost. `slopes` holds that
  /// cost's slopes by the correction, for each of several rollouts.
  [[nodiscard]] Correction most_harmful(const std::vector<Correction>& slopes) const;
  /// One in a random direction, for a cost that has no slopes.
  [[nodiscard]] Correction drawn(Rng& rng) const;

  /// It borrows from this.
  [[nodiscard]] std::shared_ptr<const Dynamics> corrected(std::shared_ptr<const Dynamics> member,
                                                          Correction correction) const;

 private:
  class Corrected;
  /// One observation's doubt, in its noise's root mean squares.
  struct Column {
    double noise = 0;
    double sampling = 0;  ///< The variance of a fit's error along one direction.
    double bias = 0;      ///< The mean square of the error that more rows would not remove.
    Eigen::VectorXd prior_precision;
    float largest = 0;  ///< Of a correction, in the log's units.
  };
  [[nodiscard]] Eigen::LLT<Eigen::MatrixXd> precision(const Column& column, double variance) const;

  Spec spec_;
  bool is_exact_;
  int window_;
  LinearModel lags_;  // Only its inputs are used.
  Matrix basis_;
  Matrix frequencies_;
  Eigen::RowVectorXf phases_;
  Eigen::MatrixXd gram_;  // A mean over the rows.
  std::vector<Column> columns_;
  std::shared_ptr<const Dynamics> mended_;
};

/// From what the checks on the logs found.
ModelDoubt::Actions actions_in(const Verdict& checks);
/// Whether the checks on the logs and the model found a fault that no interval can allow for.
bool rules_out_models(const Verdict& checks);

}  // namespace inlier
