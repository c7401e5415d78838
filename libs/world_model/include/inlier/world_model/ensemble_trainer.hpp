#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/world_model/lstm_model.hpp"

namespace inlier {

/// Fits an Ensemble. Each member holds out a different fold of the logs, and keeps the weights
/// that forecast that fold best.
class EnsembleTrainer final : public Learner {
 public:
  struct Options {
    static constexpr Traits kTraits{.has_slopes = true};
    std::optional<int> units;
    std::optional<int> window;
    int members = 5;
    bool linear = true;
    std::optional<std::int64_t> updates;
    int batch = 64;
    double rate = 3e-3;
    std::optional<std::string> backend;
    void keys(Keys& key);
  };

  /// It never reads a row outside `part`, and `data` outlives it.
  EnsembleTrainer(const Options& options, const Dataset& data, const Part& part,
                  const Hardware& hardware, Rng rng);
  ~EnsembleTrainer() override;

  /// Trains only the first so many members from now on, and progress() speaks of those. Each ends
  /// with the same weights whenever it is entered.
  void enter(int members) { entered_ = std::min(members, options_.members); }
  /// A few updates of every member that has not stopped early.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  void checkpoint(Checkpoint& keep) override;

  /// With its best weights so far, whatever the others make of their LSTMs.
  [[nodiscard]] std::shared_ptr<const Dynamics> member(int index) const;
  /// The best weights so far.
  [[nodiscard]] Ensemble result() const;
  /// The values that it chose for keys that were left open.
  [[nodiscard]] Json choices() const;

 private:
  class Member;
  [[nodiscard]] std::vector<std::shared_ptr<LstmModel>> smoothed_members() const;

  Options options_;
  const Dataset& data_;
  Matrix encoded_;
  int threads_;
  std::vector<std::unique_ptr<Member>> members_;
  int entered_;
};

}  // namespace inlier
