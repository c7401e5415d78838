#pragma once

#include <span>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"

namespace inlier {

/// The held-out free runs on which models of every family are compared. Member k of an ensemble
/// is tried on fold k, which it was not fitted on.
class Trial {
 public:
  /// Errors below this many deviations are all the same to a controller.
  static constexpr double kNegligible = 0.002;

  /// Mean squares, [n] each, in squared deviations.
  struct Errors {
    Eigen::VectorXd free_run;
    Eigen::VectorXd one_step;

    void checkpoint(Checkpoint& keep);
  };

  /// The folds lie in `part`. Each has room for `history` rows and one more, and no model's window
  /// is longer. `data` outlives it.
  Trial(const Dataset& data, const Part& part, std::vector<Part> folds, int history);

  [[nodiscard]] const Part& fold(int index) const { return folds_[index]; }
  /// The steps of the longest free run.
  [[nodiscard]] int horizon() const;
  [[nodiscard]] Errors errors(const Dynamics& model, int fold) const;

  /// For logs in closed loop. Later actions there betray earlier noise, so a model can shine in
  /// free run by learning the controller's inverse. One step ahead it cannot, and from now on a
  /// score is raised steeply wherever that error is above these, which are by fold.
  void hold_one_step_to(std::vector<Errors> reference) { reference_ = std::move(reference); }

  /// The geometric mean, over the observations, of the free runs' error in deviations. `errors`
  /// are those of the folds from `first_fold` on.
  [[nodiscard]] double score(std::span<const Errors> errors, int first_fold = 0) const;
  /// The errors of several folds together.
  static Errors pooled(std::span<const Errors> errors);

 private:
  struct Runs {
    std::vector<std::int64_t> starts;
    int steps = 1;
  };
  struct FoldRuns {
    std::vector<Runs> free;
    Runs single;
  };

  [[nodiscard]] Eigen::VectorXd mean_squares(const Dynamics& model, std::span<const Runs> all,
                                             const Part& fold) const;

  const Dataset& data_;
  std::vector<Part> folds_;
  std::vector<FoldRuns> runs_;
  std::vector<Errors> reference_;
};

}  // namespace inlier
