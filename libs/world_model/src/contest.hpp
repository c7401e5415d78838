#pragma once

#include <future>
#include <optional>

#include "inlier/world_model/ensemble_trainer.hpp"
#include "inlier/world_model/narx_search.hpp"
#include "inlier/world_model/network_trainer.hpp"

namespace inlier {

/// The families' fits as one Learner. One member of the LSTM ensemble races one of the network
/// ensemble, the better ensemble is completed, and the search of NarxModels then tries to beat it.
class Contest final : public Learner {
 public:
  /// `data` and `split` outlive it.
  Contest(const EnsembleTrainer::Options& options, const Dataset& data, const Split& split,
          const Hardware& hardware, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  void checkpoint(Checkpoint& keep) override;

  // The rest is for a contest that has ended.

  /// The winner has members. So has the LSTM ensemble where that is about as good as a NarxEnsemble
  /// that won.
  struct Result {
    Ensemble lstm;
    NetworkEnsemble network;
    NarxEnsemble narx;
  };
  [[nodiscard]] Result result() const;
  /// The values chosen for the LSTM's open keys, if it won.
  [[nodiscard]] Json choices() const;
  /// The contents of kFamiliesFile.
  [[nodiscard]] Json comparison() const;

 private:
  enum class Round : std::uint8_t { scouts, completion, search, over };

  [[nodiscard]] Learner& learner() const;
  void step_scouts(Metrics& metrics);
  [[nodiscard]] double mark_to_beat() const;
  void next_round();
  void enter_round();
  [[nodiscard]] double scout_error(const Dynamics& scout) const;
  [[nodiscard]] bool is_worth_searching() const;
  [[nodiscard]] bool sees_dead_time() const;
  [[nodiscard]] double narx_share() const;
  [[nodiscard]] bool narx_wins() const;

  const Dataset& data_;
  const Split& split_;
  Part part_;
  int members_;
  int threads_;
  Rng rng_;
  Round round_ = Round::scouts;
  bool network_leads_ = false;
  std::shared_future<bool> is_ruled_by_a_loop_;  // Found when first asked for.
  std::unique_ptr<EnsembleTrainer> lstm_;
  std::unique_ptr<NetworkTrainer> network_;
  std::unique_ptr<NarxSearch> search_;
  std::optional<double> mark_;  // mark_to_beat(), once the LSTM scout has finished.
  Result leader_;
};

}  // namespace inlier
