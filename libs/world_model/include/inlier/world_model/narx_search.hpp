#pragma once

#include <optional>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/core/world_model.hpp"
#include "inlier/world_model/narx_fit.hpp"

namespace inlier {

/// Fits ensembles of NarxModels in a ladder of shapes, with and without the dead times that the
/// logs show, and keeps the best linear one and the best nonlinear one.
class NarxSearch final : public Learner {
 public:
  /// An ensemble with its held-out errors, by fold. It has no members where no shape fits the logs.
  struct Entry {
    NarxEnsemble ensemble;
    std::vector<Trial::Errors> errors;
    NarxShape shape;
    bool delayed = false;

    [[nodiscard]] bool empty() const { return ensemble.members.empty(); }
    void checkpoint(Checkpoint& keep);
  };

  struct Plan {
    int members = 5;
    bool nonlinear = true;
    /// Members of another family to compare with, fitted on make_folds() with their own window.
    WorldModel::Members rivals;
  };

  static const std::int64_t kSteps;

  /// It never reads a row of `split.test`, and `data` outlives it.
  NarxSearch(Plan plan, const Dataset& data, const Split& split, int threads, Rng rng);

  /// Fits one shape on a few folds, or a winner on the rest.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override { return {steps_, kSteps, "shapes"}; }
  void checkpoint(Checkpoint& keep) override;

  [[nodiscard]] const Entry& linear() const { return linear_; }
  [[nodiscard]] const Entry& nonlinear() const { return nonlinear_; }
  /// The nonlinear one, if that is clearly the better.
  [[nodiscard]] const Entry& best() const;
  /// Of the dead times that the logs show.
  [[nodiscard]] int longest_delay() const { return std::ranges::max(delays_); }
  [[nodiscard]] const Trial& trial() const { return *trial_; }
  [[nodiscard]] const std::vector<Trial::Errors>& rival_errors() const { return rival_errors_; }
  /// By fold, for members of yet another family. Empty if their window is too long for the trial.
  [[nodiscard]] std::vector<Trial::Errors> errors_of(const WorldModel::Members& members) const;

 private:
  [[nodiscard]] bool has_room(int window, double share) const;
  [[nodiscard]] std::optional<NarxModel> blank(NarxShape shape, bool delayed) const;
  void grow(Entry& entry, const NarxModel& start, int members) const;
  void try_shape(const NarxShape& shape, bool delayed, Entry& best) const;
  void complete(Entry& entry) const;

  Plan plan_;
  const Dataset& data_;
  Part part_;
  int threads_;
  Rng rng_;
  std::vector<Part> folds_;
  std::vector<Part> scored_;  // Parts that later stages start the model in.
  std::vector<int> delays_;
  int longest_memory_ = 1;
  int history_ = 1;
  std::optional<Trial> trial_;
  std::vector<Trial::Errors> rival_errors_;

  std::int64_t steps_ = 0;
  Entry linear_;
  Entry nonlinear_;
};

}  // namespace inlier
