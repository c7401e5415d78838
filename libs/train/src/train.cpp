#include "inlier/train/train.hpp"

#include "inlier/core/error.hpp"
#include "inlier/train/checkpoint_files.hpp"
#include "inlier/train/rollouts.hpp"

namespace inlier {
namespace {

struct Training {
  Learner& learner;
  Stateful* also_saved;
  Metrics metrics;
  std::int64_t points = 0;

  void checkpoint(Checkpoint& keep) {
    keep("learner", learner);
    keep("metrics", metrics);
    keep("points", points);
    if (also_saved != nullptr) keep("also", *also_saved);
  }
};

}  // namespace

Metrics train(Learner& learner, const TrainOptions& options) {
  using Clock = std::chrono::steady_clock;
  Training state{learner, options.also_saved};
  const CheckpointFiles files(options.checkpoint);
  const bool keeps = !options.checkpoint.empty();
  if (const auto archive = keeps ? files.load(options.warn) : std::nullopt) {
    try {
      Checkpoint::restore(state, *archive);
    } catch (const Error& error) {
      throw InputError(
          "{0}.safetensors does not fit this program ({1}). Delete {0}.* to train this again.",
          options.checkpoint.string(), error.what());
    }
  }
  auto saved_at = Clock::now();

  while (state.points < options.points) {
    Progress progress = learner.progress();
    if (progress.done < progress.total) {
      learner.step(state.metrics);
      progress = learner.progress();
    }
    const std::int64_t due = progress.done >= progress.total
                                 ? options.points
                                 : progress.done * options.points / progress.total;
    if (due > state.points) {
      state.points = due;
      if (options.evaluate) options.evaluate(state.metrics);
      state.metrics.flush(progress.done);
      if (options.on_point) options.on_point(state.metrics);
    }
    try {
      if (options.on_step) options.on_step(progress);
    } catch (const Interrupted&) {
      if (keeps) files.save(Checkpoint::save(state));
      throw;
    }
    if (keeps && Clock::now() - saved_at >= options.checkpoint_interval) {
      files.save(Checkpoint::save(state));
      saved_at = Clock::now();
    }
  }
  return std::move(state.metrics);
}

void BestPolicy::consider(Policy& policy, Metrics& metrics, const std::string& group) {
  const std::unique_ptr<Environment> environment = environment_(lanes_);
  const Score result = score(roll_out(*environment, lanes_, policy, rng_));
  metrics.add(group + "/mean_reward", result.reward);
  metrics.add(group + "/mean_ep_length", result.steps);
  metrics.add(group + "/entry_rate", result.entry_rate);
  metrics.add(group + "/penalty", result.penalty);
  if (const double value = result.reward - result.penalty; value >= value_) {
    value_ = value;
    policy_ = graph_of(policy, environment->spec());
  }
}

const graph::Graph& BestPolicy::policy() const {
  if (!policy_.defines("act")) throw Error("no policy had a finite score, so none is exported");
  return policy_;
}

void BestPolicy::checkpoint(Checkpoint& keep) {
  keep("value", value_);
  keep("policy", policy_);
}

}  // namespace inlier
