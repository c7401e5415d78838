#include "inlier/agents/gmm_q_options.hpp"
#include "inlier/core/error.hpp"
#include "inlier/density/mixture.hpp"

namespace inlier {

void Deviations::keys(Keys& key) {
  constexpr double kLeast = 1e-9;
  constexpr double kMost = 1e3;
  key("state", state, "Deviation along each state, as a share of its range")
      .at_least(kLeast)
      .at_most(kMost);
  key("action", action, "The same for each action").at_least(kLeast).at_most(kMost);
  key("value", value, "The same for the value").at_least(kLeast).at_most(kMost);
}

GmmQOptions GmmQOptions::online() {
  return {.preset = "online",
          .exploration = 0.11,
          .novelty = 0.2,
          .initial_units = 20,
          .initial_value = 1,
          .initial_weight = 0.02,
          .initial = {{0.14}, {0.14}, 0.14},
          .floor = {{0.011}, {0.7}, 0.011},
          .memory = 1.5,
          .memory_growth = 0.0015,
          .trace_rate = 0.62,
          .max_units = 128,
          .error_gate = 0.005,
          .added = {{0.06}, {0.16}, 0.02},
          .replays = 0,
          .batch_steps = 0};
}

void GmmQOptions::keys(Keys& key) {
  key("preset", preset, "The other keys' defaults: replay, or online (no stored transitions)")
      .one_of({"replay", "online"});
  if (preset == "online") *this = online();

  key("episodes", episodes, "Episodes to learn from; 120 on a plant, and 300 in a world model")
      .at_least(1);
  key("reward_range", reward_range, "The least and greatest reward; those seen so far when empty");
  if (!reward_range.empty() && (reward_range.size() != 2 || reward_range[0] >= reward_range[1])) {
    throw InputError("{}: expected two rising numbers, such as [-1, 1].",
                     key.path_of("reward_range"));
  }

  key("levels", levels, "Evenly spaced values that each action may take").at_least(2).at_most(256);
  key("exploration", exploration, "Noise on each action's value, in its own deviations")
      .at_least(0);
  key("novelty", novelty, "Bonus for an action that few samples lie near").at_least(0);

  key("initial_units", initial_units, "Gaussians at the start, placed at random").at_least(1);
  key("initial_value", initial_value, "Their value, from 0 (the worst) to 1 (the best)")
      .at_least(0)
      .at_most(1);
  key("initial_weight", initial_weight, "The samples that each counts as").above(0).at_most(1e9);
  key.section("initial", initial);
  key.section("floor", floor);

  key("forgetting", forgetting, "plain (lambda), local (lambda^w) or matched")
      .one_of({"plain", "local", "matched"});
  key("memory", memory, "b in lambda = 1 - 1 / (a t + b), where t counts on-line steps").above(1);
  key("memory_growth", memory_growth, "a in the same formula").at_least(0);
  key("trace_rate", trace_rate, "The share of each error that passes to recently active Gaussians")
      .at_least(0)
      .at_most(1);

  key("max_units", max_units, "The most Gaussians; 35 on a plant, and 128 in a world model")
      .at_least(1)
      .at_most(Mixture::kMaxUnits);
  key("error_gate", error_gate, "Add a Gaussian where the value is off by this share of its range")
      .at_least(0);
  key("density_gate", density_gate, "And only where the density, with ranges of 1, is at most this")
      .above(0);
  key.section("added", added);

  key("replays", replays, "Stored transitions to learn from at each decision").at_least(0);
  key("batch_steps", batch_steps, "Steps of batch EM over the store after each episode")
      .at_least(0);
  key("capacity", capacity, "The most stored transitions: a uniform sample of all so far")
      .at_least(1);
}

}  // namespace inlier
