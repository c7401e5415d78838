#include "inlier/agents/discrete_clone.hpp"

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"

namespace inlier {

using Link = nn::Regression::Link;

// The logged rows as features, with the options and the amounts that were taken.
struct DiscreteClone::Lessons {
  Lessons(const Clone::Options& given, const Problem& problem)
      : choices(problem),
        scorer(choices.features(), given.hidden, choices.options()),
        amounter(choices.features(), given.hidden, std::max(choices.amounts(), 1)) {
    constexpr std::int64_t kMostRows = 200'000;
    if (!problem.logs)
      throw InputError("agent.kind: bc learns from logs, so it needs 'data', not 'env'.");
    const Dataset& logs = *problem.logs;
    const std::vector<std::int64_t> rows = thinned(Anchors(problem.training, 1, 1), kMostRows);
    updates = given.updates.value_or(nn::Regression::updates_for(std::ssize(rows)));
    features.resize(std::ssize(rows), choices.features());
    options.setZero(std::ssize(rows), choices.options());
    amounts.setZero(std::ssize(rows), choices.amounts());
    History history(problem.spec, 1, choices.window());
    std::vector<float> choice(choices.amounts() + choices.groups().size());
    for (Eigen::Index i = features.rows() - 1; i >= 0; --i) {
      const auto known = static_cast<int>(
          std::min<std::int64_t>(choices.window(), rows[i] - logs.episode_of(rows[i]).begin + 1));
      history.start(0, logs.rows.middleRows(rows[i] - known + 1, known), known);
      choices.encode(history, features.middleRows(i, 1));
      choices.from_plant(history.action(0), choice);
      // While an action is off, its amount is the one at which it next runs.
      for (int j = 0; j < choices.amounts(); ++j)
        amounts(i, j) =
            std::isnan(choice[j]) ? amounts(std::min(i + 1, amounts.rows() - 1), j) : choice[j];
      for (const float option : std::span(choice).subspan(choices.amounts()))
        options(i, static_cast<int>(option)) = 1;
    }
  }

  Choices choices;
  kernels::Mlp scorer;
  kernels::Mlp amounter;
  Matrix features;
  Matrix options;
  Matrix amounts;
  std::int64_t updates = 0;
};

DiscreteClone::DiscreteClone(const Clone::Options& options, const Problem& problem, Rng rng)
    : DiscreteClone(Lessons(options, problem), rng) {}

DiscreteClone::DiscreteClone(const Lessons& lessons, Rng rng)
    : options_(lessons.scorer, lessons.features, lessons.options, Link::logistic, lessons.updates,
               rng.fork("options")),
      amounts_(
          lessons.amounts.cols() == 0
              ? std::nullopt
              : std::optional(nn::Regression(lessons.amounter, lessons.features, lessons.amounts,
                                             Link::tanh, lessons.updates, rng.fork("amounts")))),
      policy_(lessons.choices,
              {lessons.amounter, amounts_ ? amounts_->parameters().data() : nullptr},
              {{lessons.scorer, options_.parameters().data()}}) {}

void DiscreteClone::step(Metrics& metrics) {
  options_.step(metrics);
  if (amounts_) amounts_->step(metrics);
}

Json DiscreteClone::choices() const { return {{"updates", progress().total}}; }

void DiscreteClone::checkpoint(Checkpoint& keep) {
  keep("options", options_);
  if (amounts_) keep("amounts", *amounts_);
}

}  // namespace inlier
