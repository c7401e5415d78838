#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/world_model/network_model.hpp"

namespace inlier {

/// Fits a NetworkEnsemble to the errors of its own rollouts. Each member holds out a different
/// fold of the logs, and keeps the weights that forecast that fold best.
class NetworkTrainer final : public Learner {
 public:
  struct Options {
    static constexpr Traits kTraits{.has_slopes = true};
    std::optional<int> units;
    std::optional<int> window;
    int members = 5;
    std::optional<std::int64_t> updates;
    void keys(Keys& key);
  };

  /// The rows of history that the logs have enough rows for: 24 at most, and 0 if they are too few
  /// for such a network at all.
  static int affordable_window(const Dataset& data, const Part& part);

  /// It never reads a row outside `part`, and `data` outlives it.
  NetworkTrainer(const Options& options, const Dataset& data, const Part& part, int threads,
                 Rng rng);
  ~NetworkTrainer() override;

  /// As EnsembleTrainer's.
  void enter(int members) { entered_ = std::min(members, options_.members); }
  /// A few updates of each member.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  void checkpoint(Checkpoint& keep) override;

  /// With its best weights so far.
  [[nodiscard]] std::shared_ptr<const Dynamics> member(int index) const;
  [[nodiscard]] NetworkEnsemble result() const;
  /// The values that it chose for keys that were left open.
  [[nodiscard]] Json choices() const;

 private:
  class Member;

  Options options_;
  const Dataset& data_;
  int threads_;
  std::vector<std::unique_ptr<Member>> members_;
  int entered_;
};

}  // namespace inlier
