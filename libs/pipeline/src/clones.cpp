#include "clones.hpp"

#include "inlier/agents/clone.hpp"
#include "inlier/agents/discrete_clone.hpp"
#include "inlier/agents/imitation.hpp"
#include "inlier/controller/graph_policy.hpp"
#include "inlier/core/background.hpp"

namespace inlier {
namespace {

constexpr double kFewRandomActions = 0.05;

}  // namespace

void Clones::checkpoint(Checkpoint& keep) {
  usual.checkpoint(keep);
  if (keep.restoring() && keep.has("mean")) mean.emplace();
  if (mean) keep("mean", *mean);
}

Clones fit_clones(const Config& config, const PreparedLogs& logs, const Problem& problem,
                  RunWriter& writer) {
  // They see what the other candidates see, so that those can start from them. No other key of the
  // reward or the penalty retrains them.
  const Spec& spec = problem.spec;
  Clones result{{.width = spec.width()}};
  Json inputs = {logs.inputs, problem.window, spec.without_units()};
  if (spec.has_discrete_action()) inputs.push_back("mean");
  writer.stages.run("clone", inputs, result, [&](const TrainOptions& options) {
    const Rng rng = Rng(config.seed).fork("clone");
    const auto fit = [&](Agent&& learner, const TrainOptions& training) {
      train(learner, training);
      return graph_of(learner.policy(), spec);
    };
    // The stage's checkpoint and progress are the first clone's.
    auto mean = in_background(problem.hardware.threads, [&] {
      return fit(Clone({.leaves_out_random = false}, problem, rng), {});
    });
    graph::Graph& usual = result.usual.policy;
    if (spec.has_discrete_action()) {
      usual = fit(DiscreteClone({}, problem, rng), options);
      result.mean = mean.get();
      return;
    }
    usual = fit(Clone({}, problem, rng), options);
    GraphPolicy policy(std::make_shared<const graph::Graph>(usual), spec);
    const double random = Imitation::Errors(policy, problem).random_share;
    if (random >= nn::StrayTargets::kMostShare) {
      usual = mean.get();
    } else if (random > kFewRandomActions) {
      result.mean = mean.get();
    }
  });
  return result;
}

}  // namespace inlier
