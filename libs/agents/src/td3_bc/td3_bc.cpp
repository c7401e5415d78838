#include "inlier/agents/td3_bc.hpp"

#include "inlier/core/error.hpp"
#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

constexpr std::int64_t kMostTransitions = 200'000;
constexpr double kTargetNoise = 0.2;  // In half-ranges of the actions, as is the next.
constexpr double kMostTargetNoise = 0.5;
constexpr int kCriticUpdatesForEachActorUpdate = 2;
constexpr double kShareOfCloning = 0.15;  // Of the updates.
constexpr double kForgetting = 0.02;

// An episode's first rows have a short history, so they teach the policy its cold start.
Replay logged_transitions(const Problem& problem, Features& features) {
  if (!problem.logs) {
    throw InputError("agent.kind: td3-bc learns from logs, so it needs 'data', not 'env'.");
  }
  const Dataset& logs = *problem.logs;
  const Spec& spec = problem.spec;
  const ActionScale action_scale(spec);
  const RewardScale reward_scale(problem);
  Replay replay(kMostTransitions);
  History history(spec, 1, problem.window);
  Transitions one(1, features.size(), spec.action_size());
  for (const std::int64_t row : thinned(Anchors(problem.training, 1, 1), kMostTransitions)) {
    const Episode& episode = logs.episode_of(row);
    const auto known =
        static_cast<int>(std::min<std::int64_t>(problem.window, row - episode.begin + 1));
    history.start(0, logs.rows.middleRows(row - known + 1, known), known);
    features.encode(history, one.now());
    for (int j = 0; j < spec.action_size(); ++j) {
      one.action()(0, j) = action_scale.to_unit(j, history.action(0)[j]);
    }

    // A set-point that is drawn anew in the next row is no consequence of the action.
    Matrix next = logs.rows.block(row + 1, 0, 1, spec.state_size());
    const Eigen::Index setpoints = std::ssize(spec.setpoints);
    next.middleCols(spec.measured_size(), setpoints) =
        logs.rows.block(row, spec.measured_size(), 1, setpoints);
    float reward = 0;
    if (logs.rewards.size() > 0) {
      reward = logs.rewards[row];
    } else {
      problem.reward(history, next, {&reward, 1});
    }
    const bool ends = episode.terminated && row + 2 == episode.end;
    one.reward()[0] = reward_scale.reward(reward, ends ? End::terminated : End::no);
    one.continues()[0] = ends ? 0 : 1;
    history.push(next);
    features.encode(history, one.next());
    replay.add(one);
  }
  if (replay.size() == 0) throw InputError("reward: it is not finite on any logged row.");
  return replay;
}

}  // namespace

void Td3Bc::Options::keys(Keys& key) {
  nn::hidden_key(key, hidden);
  key("batch", batch, "Transitions in one update").at_least(1).at_most(16384);
  key("updates", updates, "Updates of the critics in all").at_least(1).at_most(1e12);
  key("alpha", alpha, "The weight of value against imitation; 0 is a clone")
      .at_least(0)
      .at_most(1e6);
  key("rate", rate, "Adam's first learning rate").above(0);
  key("tau", tau, "How far a target network follows in one update").above(0).at_most(1);
}

Td3Bc::Td3Bc(const Options& options, const Problem& problem, Rng rng)
    : options_(options),
      discount_(static_cast<float>(problem.discount)),
      features_(features_for(problem)),
      logged_(logged_transitions(problem, features_)),
      networks_(features_.size(), problem.spec.action_size(), options.hidden, options.batch,
                rng.fork("weights")),
      policy_(problem.spec, features_, networks_.actor.shape,
              networks_.actor.weights.values.data()),
      batch_(options.batch, features_.size(), problem.spec.action_size()),
      noise_(options.batch, problem.spec.action_size()),
      rng_(rng.fork("updates")) {}

// The paper divides alpha by the mean value, which holds the actor near the logs only where the
// rewards are far from 0. Centred ones are not. So alpha fades once the actor is further from a
// clone than the logged actions themselves are, where the critics have seen nothing.
float Td3Bc::alpha_now() {
  if (static_cast<double>(done_) < kShareOfCloning * static_cast<double>(options_.updates)) {
    distances_.cloned = distances_.recent;
    return 0;
  }
  const double room = 2 * distances_.cloned / distances_.recent;
  return static_cast<float>(options_.alpha *
                            (distances_.cloned > 0 && room < 1 ? std::pow(room, 8) : 1));
}

void Td3Bc::Distances::checkpoint(Checkpoint& keep) {
  keep("cloned", cloned);
  keep("recent", recent);
}

// Unlike the paper's, the rate falls along a cosine, the rewards are centred so that their offset
// does not matter, and each target follows whenever its own network moves.
void Td3Bc::step(Metrics& metrics) {
  logged_.sample(rng_, batch_);
  for (float& noise : noise_.reshaped<Eigen::RowMajor>()) {
    noise = static_cast<float>(
        std::clamp(kTargetNoise * rng_.normal(), -kMostTargetNoise, kMostTargetNoise));
  }
  const double rate = kernels::cosine_rate(
      options_.rate, static_cast<double>(done_) / static_cast<double>(options_.updates));
  const auto tau = static_cast<float>(options_.tau);
  const float loss = networks_.update_critics(batch_, noise_, discount_, rate, tau);
  if (!std::isfinite(loss)) {
    throw Error("TD3+BC's loss is not finite at update {}. Try a lower agent.rate.", done_);
  }
  metrics.add("train/critic_loss", loss);
  if (done_++ % kCriticUpdatesForEachActorUpdate != 0) return;
  metrics.add("train/actor_loss", networks_.update_actor(batch_, alpha_now(), rate, tau));
  distances_.recent = std::lerp(distances_.recent, networks_.imitation_error(), kForgetting);
}

void Td3Bc::checkpoint(Checkpoint& keep) {
  keep("networks", networks_);
  keep("rng", rng_);
  keep("done", done_);
  if (!keep.restoring() || keep.has("distances")) keep("distances", distances_);
}

}  // namespace inlier
