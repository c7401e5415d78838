#include "inlier/agents/discrete_sac.hpp"

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

// The options' temperature falls on a schedule. Tuning it to an entropy would make a pump that
// should simply run on switch at random.
constexpr double kFinalTemperature = 0.02;  // As a share of the first.
// An option that is never tried keeps its first, wrong value.
constexpr double kAtRandom = 0.2;
// The critics are themselves the policy, so their noise reaches the plant.
constexpr double kShareOfRate = 0.4;

// The penalty grows with only the logarithm of its size beyond this many spans of the reward.
constexpr double kSoftSpans = 1.5;

// A cliff of thirty spans a step would take all of a critic's accuracy, and choices between levels
// rest on differences of a hundredth of one. No later stage refines them.
class SoftenedPenalty final : public Environment {
 public:
  SoftenedPenalty(std::unique_ptr<Environment> inner, double span)
      : inner_(std::move(inner)), span_(static_cast<float>(span)) {}

  [[nodiscard]] const Spec& spec() const override { return inner_->spec(); }
  [[nodiscard]] int window() const override { return inner_->window(); }
  void reset(int lane, Rng& rng, History& history) override { inner_->reset(lane, rng, history); }
  void checkpoint(Checkpoint& keep) override { inner_->checkpoint(keep); }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    inner_->step(history, rng, outcome);
    const auto knee = static_cast<float>(kSoftSpans) * span_;
    for (int lane = 0; lane < history.lanes(); ++lane) {
      // A penalty that ends the episode stands for all that would have followed.
      if (outcome.end[lane] != End::terminated)
        outcome.penalty[lane] = knee * std::log1p(outcome.penalty[lane] / knee);
    }
  }

 private:
  std::unique_ptr<Environment> inner_;
  float span_;
};

Problem softened(Problem problem) {
  problem.environment = [make = problem.environment, span = problem.reward_span](int lanes) {
    return std::make_unique<SoftenedPenalty>(make(lanes), span);
  };
  return problem;
}

Sac::Options completed(Sac::Options options, const Problem& problem) {
  if (options.backend == "torch" || options.precision == "bfloat16") {
    throw InputError(
        "agent: with a discrete action, SAC has only the fused backend, in float32. Leave out "
        "agent.backend and agent.precision.");
  }
  options.backend = "fused";
  options.precision = "float32";
  if (problem.logs) {
    // No later stage refines the policy.
    options.updates = options.updates.value_or(
        std::clamp(15'000 * problem.spec.present_width(), 45'000, 100'000));
    // The baseline needs each logged step in several states.
    options.steps_per_update = options.steps_per_update.value_or(8);
    options.warmup = options.warmup.value_or(50'000);
  }
  // Its rate is lower than SAC's, so it needs as many more.
  options.updates = options.updates.value_or(40'000);
  return options.completed(problem);
}

}  // namespace

DiscreteSac::DiscreteSac(const Sac::Options& options, const Problem& problem, Rng rng)
    : options_(completed(options, problem)),
      discount_(static_cast<float>(problem.discount)),
      choices_(problem),
      experience_(softened(problem), *options_.lanes, options_.replay, rng.fork("environment"),
                  coding()),
      baseline_(problem,
                std::min<double>(options_.replay, *options_.updates * *options_.steps_per_update)),
      networks_(choices_, options_.hidden, options_.temperature, options_.batch,
                rng.fork("weights")),
      policy_(choices_, {networks_.actor_shape, networks_.actor.values.data()},
              {{networks_.critic_shape, networks_.targets[0].data()},
               {networks_.critic_shape, networks_.targets[1].data()}}),
      batch_(options_.batch, choices_.features(), coding().actions),
      rng_(rng.fork("updates")) {}

Experience::Coding DiscreteSac::coding() {
  return {choices_.window(), choices_.features(),
          choices_.amounts() + static_cast<int>(choices_.groups().size()),
          [this](const History& history, Rows features) { choices_.encode(history, features); },
          [this](ConstRows chosen, Rows commands) {
            for (int lane = 0; lane < chosen.rows(); ++lane)
              choices_.to_plant(row_span(chosen, lane), row_span(commands, lane));
          }};
}

void DiscreteSac::step(Metrics& metrics) {
  const double due = static_cast<double>(*options_.warmup) +
                     static_cast<double>(updates_) * *options_.steps_per_update;
  if (static_cast<double>(experience_.steps()) < due) {
    experience_.collect(
        [this](ConstRows features, Rows chosen) {
          const double at_random = experience_.steps() < *options_.warmup ? 1 : kAtRandom;
          networks_.draw(features, option_temperature(), at_random, rng_, chosen);
        },
        share_done(), metrics);
    if (static_cast<double>(experience_.steps()) < due) return;
  }
  experience_.sample(rng_, batch_);
  batch_.reward() -= baseline_.of(batch_);
  const double entropy = std::lerp(options_.entropy, options_.final_entropy, share_done());
  const SacLosses losses =
      networks_.update(batch_,
                       {.rate = kernels::cosine_rate(kShareOfRate * options_.rate, share_done(),
                                                     options_.final_rate),
                        .discount = discount_,
                        .tau = static_cast<float>(options_.tau),
                        .option_temperature = option_temperature(),
                        .target_entropy = static_cast<float>(entropy * choices_.amounts())},
                       rng_);
  baseline_.learn(networks_.errors());
  ++updates_;
  metrics.add("train/critic_loss", losses.critic);
  if (choices_.amounts() > 0) {
    metrics.add("train/actor_loss", losses.actor);
    metrics.add("train/ent_coef", std::exp(networks_.log_temperature.values[0]));
  }
  if (!std::isfinite(losses.critic + losses.actor)) {
    throw Error("SAC's loss is not finite at update {}, so training stops. Try a lower agent.rate.",
                updates_);
  }
}

double DiscreteSac::share_done() const {
  return std::min(1.0, static_cast<double>(updates_) / static_cast<double>(*options_.updates));
}

float DiscreteSac::option_temperature() const {
  return static_cast<float>(options_.temperature * std::pow(kFinalTemperature, share_done()));
}

Progress DiscreteSac::progress() const { return {updates_, *options_.updates, "updates"}; }

Json DiscreteSac::choices() const { return options_.chosen(); }

void DiscreteSac::checkpoint(Checkpoint& keep) {
  keep("experience", experience_);
  keep("baseline", baseline_);
  keep("networks", networks_);
  keep("rng", rng_);
  keep("updates", updates_);
}

}  // namespace inlier
