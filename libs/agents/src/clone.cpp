#include "inlier/agents/clone.hpp"

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/openings.hpp"
#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

struct Example {
  std::int64_t row;
  int known;  // Rows of history.
};

// With a whole history a network can copy its own last actions, and then never recovers from a
// mistake. So some examples come with a short one, as after a reset and at an episode's opening.
std::vector<Example> examples_in(const Problem& problem, Rng rng) {
  const Dataset& logs = *problem.logs;
  const auto with_history = [&](std::int64_t row, std::int64_t most) {
    return Example{row, static_cast<int>(std::min(most, row - logs.episode_of(row).begin + 1))};
  };
  const std::vector<std::int64_t> rows = thinned(Anchors(problem.training, 1, 1), 150'000);
  std::vector<Example> examples;
  examples.reserve(rows.size());
  for (const std::int64_t row : rows) examples.push_back(with_history(row, problem.window));
  if (problem.window == 1) return examples;
  const Part first = openings(logs, problem.training, 2);
  for (std::size_t i = 0; i < rows.size() / 5; ++i) {
    const double share = rng.uniform();
    const auto known = static_cast<int>(1 + share * share * problem.window);
    examples.push_back(with_history(rows[rng.index(std::ssize(rows))], known));
    if (first.empty()) continue;
    const Stretch& stretch = first[rng.index(std::ssize(first))];
    examples.push_back(with_history(std::min(stretch.begin + known - 1, stretch.end - 2), known));
  }
  return examples;
}

// Whether the newest state alone gives the actions. History could then only mislead.
bool follows_from(const Matrix& states, const Matrix& actions, Rng rng) {
  constexpr std::int64_t kUpdates = 1500;
  constexpr float kNear = 0.1F;  // Half ranges.
  constexpr double kNearlyAll = 0.97;
  const kernels::Mlp mlp(static_cast<int>(states.cols()), std::array{48, 48},
                         static_cast<int>(actions.cols()));
  nn::Regression pilot(mlp, states, actions, nn::Regression::Link::tanh, kUpdates, rng);
  Metrics unused;
  for (std::int64_t update = 0; update < kUpdates; ++update) pilot.step(unused);
  return pilot.share_within(kNear) >= kNearlyAll;
}

nn::Regression imitation(const Clone::Options& options, const Problem& problem, Features& features,
                         const kernels::Mlp& mlp, Rng rng) {
  if (!problem.logs)
    throw InputError("agent.kind: bc learns from logs, so it needs 'data', not 'env'.");
  const Dataset& logs = *problem.logs;
  const std::vector<Example> examples = examples_in(problem, rng.fork("examples"));
  History history(problem.spec, 1, problem.window);
  const ActionScale scale(problem.spec);
  Matrix inputs(examples.size(), features.size());
  Matrix actions(examples.size(), problem.spec.action_size());
  for (int i = 0; i < inputs.rows(); ++i) {
    const auto [row, known] = examples[i];
    history.start(0, logs.rows.middleRows(row - known + 1, known), known);
    features.encode(history, inputs.middleRows(i, 1));
    for (int j = 0; j < actions.cols(); ++j) {
      actions(i, j) = scale.to_unit(j, logs.rows(row, problem.spec.state_size() + j));
    }
  }
  const int state = Encoder(problem.spec).state_size();
  const bool memoryless =
      problem.window > 1 && follows_from(inputs.leftCols(state), actions, rng.fork("pilot"));
  nn::Regression regression(
      mlp, std::move(inputs), std::move(actions),
      options.leaves_out_random ? nn::Regression::Link::tanh_with_strays
                                : nn::Regression::Link::tanh,
      options.updates.value_or(nn::Regression::updates_for(std::ssize(examples))), rng);
  if (memoryless) regression.keep_inputs(state);
  return regression;
}

}  // namespace

void Clone::Options::keys(Keys& key) {
  nn::hidden_key(key, hidden);
  key("updates", updates, "Updates in all").at_least(1).at_most(1e12);
}

Clone::Clone(const Options& options, const Problem& problem, Rng rng)
    : features_(features_for(problem)),
      mlp_(features_.size(), options.hidden, problem.spec.action_size()),
      regression_(imitation(options, problem, features_, mlp_, rng)),
      policy_(problem.spec, features_, mlp_, regression_.parameters().data()) {}

Json Clone::choices() const { return {{"updates", progress().total}}; }

}  // namespace inlier
