#pragma once

#include <memory>
#include <optional>

#include "inlier/envs/model_environment.hpp"
#include "inlier/pipeline/config.hpp"
#include "inlier/world_model/step_model.hpp"
#include "task.hpp"

namespace inlier {

/// The reward and the ends of episodes, where those are learned from the logs.
struct Outcomes {
  Outcomes(const Config& config, const Spec& spec);
  void checkpoint(Checkpoint& keep);

  std::optional<StepModel> reward;
  std::optional<StepModel> termination;
};

/// All that was learned from the logs, and the environments that it makes.
struct World {
  static constexpr int kDriftSteps = 20;
  using MakeEnvironment = std::function<std::unique_ptr<Environment>(int lanes)>;
  using Members = std::vector<std::shared_ptr<const Dynamics>>;

  World(const Config& job, std::shared_ptr<const Dataset> data);

  /// Without members where the user brought a model, which is then `given`.
  Ensemble ensemble;
  std::shared_ptr<const Dynamics> given;
  std::shared_ptr<Region> region;
  Outcomes outcomes;
  Task task;
  RewardRange rewards;
  /// [n]: the root mean square error of forecasts `kDriftSteps` ahead, on the logs.
  std::vector<double> usual_errors;
  std::shared_ptr<const Dataset> logs;
  const Config& config;

  [[nodiscard]] Members members() const;
  /// The members that the policy learns in, and those that it never meets before it is scored.
  /// Both have smoothed members among them, where there are any.
  [[nodiscard]] Members training_members() const;
  [[nodiscard]] Members held_out_members() const;
  /// The held-out members, or the only model where there is just one.
  [[nodiscard]] Members scoring_members() const;
  [[nodiscard]] int window() const { return members().front()->window(); }
  [[nodiscard]] Reward reward() const;

  /// Steps in a rollout that is scored: long enough for the discount to have faded.
  [[nodiscard]] int horizon() const;
  /// The parts of an environment with the logs' noise and disturbances.
  [[nodiscard]] WorldModel noisy(Members models, Starts starts,
                                 const PenaltyOptions& penalty) const;
  /// Starts from rows of `part`, with set-points drawn anew.
  [[nodiscard]] Starts starts(const Part& part, int steps, int reach) const;
  [[nodiscard]] Penalty penalty(const PenaltyOptions& options) const;
  [[nodiscard]] MakeEnvironment environment(WorldModel model, const PenaltyOptions& options) const;
  /// The mean of `models`, as Problem::model describes it.
  [[nodiscard]] MakeEnvironment noiseless(Members models, const PenaltyOptions& penalty) const;
  /// A penalty that measures a policy, and changes neither its reward nor its episodes.
  [[nodiscard]] PenaltyOptions scoring_penalty() const;

  /// Saves it with an excerpt of the logs' `test` rows, so that a run's folder stands alone.
  [[nodiscard]] Archive save(const Part& test, int history);
  /// `test` receives the rows to start from.
  static World load(const Config& config, const std::filesystem::path& folder, Part& test);

 private:
  void keep_learned(Checkpoint& keep);
};

inline constexpr const char* kWorldFile = "world.safetensors";

}  // namespace inlier
