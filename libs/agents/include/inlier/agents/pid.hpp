#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/loops/linear_plant.hpp"

namespace inlier {

/// One PID loop with feed-forward for each action. It pairs them by the relative gain array, and
/// searches their settings for the best penalised return, among those whose peak sensitivity is
/// within a bound in every member of the world model. Last it drops each part that does not
/// clearly pay.
class Pid final : public Agent {
 public:
  struct Options {
    static constexpr Traits kTraits{.tunes_loops = true};
    double max_sensitivity = 2;
    bool derivative = true;
    bool feed_forward = true;
    std::optional<int> trials;
    int rollouts = 36;
    void keys(Keys& key);
  };

  /// `today` holds loops that ran the plant. One whose observation has no target keeps it, and
  /// their settings are a starting point. Throws InputError without logs.
  Pid(const Options& options, const Problem& problem, Rng rng, std::span<const PidLoop> today = {});
  ~Pid() override;

  /// Tries one setting.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  Policy& policy() override;
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

  /// The best so far, for each action.
  [[nodiscard]] std::vector<PidLoop> loops() const;

 private:
  struct Search;
  std::unique_ptr<Search> search_;
};

/// For each of `loops`, the worst over the members and some operating points of `problem`.
std::vector<Margins> margins_of(std::span<const PidLoop> loops, const Problem& problem, Rng rng);

}  // namespace inlier
