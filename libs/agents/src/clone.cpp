#include "inlier/agents/clone.hpp"

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

nn::Regression imitation(const Clone::Options& options, const Problem& problem, Features& features,
                         const kernels::Mlp& mlp, Rng rng) {
  if (!problem.logs)
    throw InputError("agent.kind: bc learns from logs, so it needs 'data', not 'env'.");
  const Dataset& logs = *problem.logs;
  std::vector<std::int64_t> rows = thinned(anchors(problem.training, problem.window, 1), 200'000);
  const std::int64_t updates = nn::Regression::updates_for(std::ssize(rows));
  // An episode's first rows have a short history, so they teach the cold start.
  for (const Stretch& stretch : problem.training) {
    if (logs.episode_of(stretch.begin).begin != stretch.begin) continue;
    const std::int64_t end = std::min(stretch.begin + problem.window, stretch.end) - 1;
    for (std::int64_t row = stretch.begin; row < end && rows.size() < 300'000; ++row) rows.push_back(row);
  }
  History history(problem.spec, 1, problem.window);
  const ActionScale scale(problem.spec);
  Matrix inputs(rows.size(), features.size());
  Matrix actions(rows.size(), problem.spec.action_size());
  for (int i = 0; i < inputs.rows(); ++i) {
    const auto known = static_cast<int>(
        std::min<std::int64_t>(problem.window, rows[i] - logs.episode_of(rows[i]).begin + 1));
    history.start(0, logs.rows.middleRows(rows[i] - known + 1, known), known);
    features.encode(history, inputs.middleRows(i, 1));
    for (int j = 0; j < actions.cols(); ++j) {
      actions(i, j) = scale.to_unit(j, logs.rows(rows[i], problem.spec.state_size() + j));
    }
  }
  return {mlp,
          std::move(inputs),
          std::move(actions),
          nn::Regression::Link::tanh_with_strays,
          options.updates.value_or(updates),
          rng};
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
