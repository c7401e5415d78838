#pragma once

#include <memory>
#include <optional>

#include "inlier/core/world_model.hpp"
#include "inlier/envs/model_environment.hpp"
#include "inlier/task/task.hpp"
#include "inlier/world_model/step_model.hpp"

namespace inlier {

/// The reward and the ends of episodes, where those are learned from the logs.
struct LearnedOutcomes {
  LearnedOutcomes(const Dataset& logs, bool reward_is_logged);
  void fit(const Dataset& logs, const Part& part, Rng rng);
  void checkpoint(Checkpoint& keep);

  std::optional<StepModel> reward;
  std::optional<StepModel> termination;
};

/// Whether a policy sees only the last report of a slow observation, or its true value.
enum class Reports : std::uint8_t { held, fresh };

/// All that was learned from the logs, and the environments that it makes.
struct FittedModels {
  static constexpr int kDriftSteps = 20;
  using MakeEnvironment = std::function<std::unique_ptr<Environment>(int lanes)>;
  using Members = WorldModel::Members;

  /// The parts of the config that its environments follow.
  struct Settings {
    std::string reward;  ///< Empty where it is logged.
    PenaltyOptions penalty;
    double discount = 0;
    std::int64_t seed = 0;
  };

  /// `model` and `states` are still to be fitted or restored.
  FittedModels(Settings given, std::shared_ptr<const Dataset> data,
               std::shared_ptr<WorldModel> model, std::shared_ptr<Region> states);

  Settings settings;
  std::shared_ptr<WorldModel> dynamics;
  std::shared_ptr<Region> region;
  LearnedOutcomes outcomes;
  Task task;
  RewardRange rewards;
  /// [n]: the root mean square error of forecasts `kDriftSteps` ahead, on the logs.
  std::vector<double> usual_errors;
  std::shared_ptr<const Dataset> logs;
  /// By observation, the usual steps between its reports. Empty where all are always fresh.
  std::vector<int> report_steps;
  /// The steps before the slowest action first moves the plant. It serves training, and is not
  /// saved.
  int dead_time = 0;
  /// Penalised as the task's limits are. Nor are these saved.
  std::vector<Limit> reward_edges;

  [[nodiscard]] Members members() const { return dynamics->members(); }
  /// The members that the policy learns in, and those that it never meets before it is scored.
  /// Both have variants among them, where there are any.
  [[nodiscard]] Members training_members() const;
  [[nodiscard]] Members held_out_members() const;
  /// The held-out members, or the only model where there is just one.
  [[nodiscard]] Members scoring_members() const;
  /// The rows of history that serve every member and variant.
  [[nodiscard]] int window() const;
  [[nodiscard]] bool starts_from_rest() const;
  [[nodiscard]] Reward reward() const;

  /// Steps in a rollout that is scored: long enough for the discount to have faded.
  [[nodiscard]] int horizon() const;
  /// The parts of an environment with the logs' noise and disturbances.
  [[nodiscard]] LearnedPlant noisy(Members models, Starts starts, const PenaltyOptions& penalty,
                                   Reports reports = Reports::held) const;
  /// Starts from rows of `part`, with set-points drawn anew.
  [[nodiscard]] Starts starts(const Part& part, int steps, int reach) const;
  [[nodiscard]] Penalty penalty(const PenaltyOptions& options) const;
  [[nodiscard]] MakeEnvironment environment(LearnedPlant model,
                                            const PenaltyOptions& options) const;
  /// The mean of `models`, as Problem::model describes it.
  [[nodiscard]] MakeEnvironment noiseless(Members models, const PenaltyOptions& penalty) const;
  /// A penalty that measures a policy, and changes neither its reward nor its episodes.
  [[nodiscard]] PenaltyOptions scoring_penalty() const;

  /// Saves it with an excerpt of the logs' `test` rows, so that a run's folder stands alone.
  [[nodiscard]] Archive save(const Part& test, int history);
  /// The excerpt and its `test` rows, from what save() gave.
  static std::pair<Dataset, Part> saved_logs(const Archive& archive);
  /// Restores the rest, into models that were built on that excerpt.
  void restore(const Archive& archive);

 private:
  void keep_learned(Checkpoint& keep);
};

inline constexpr const char* kWorldFile = "world.safetensors";

}  // namespace inlier
