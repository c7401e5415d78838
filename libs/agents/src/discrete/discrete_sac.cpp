#include "inlier/agents/discrete_sac.hpp"

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

float env(const char* name, float otherwise) {
  const char* v = std::getenv(name);
  return v ? std::atof(v) : otherwise;
}  // TUNE
// The options' temperature falls on a schedule. Tuning it to an entropy would make a pump that
// should simply run on switch at random.
const double kFinalTemperature = env("EQ_FINAL", 0.02);  // As a share of the first.
// An option that is never tried keeps its first, wrong value.
const double kAtRandom = env("EQ_RANDOM", 0.1);

Sac::Options fused(Sac::Options options, const Problem& problem) {
  if (options.backend == "torch" || options.precision == "bfloat16") {
    throw InputError(
        "agent: with a discrete action, SAC has only the fused backend, in float32. Leave out "
        "agent.backend and agent.precision.");
  }
  options.backend = "fused";
  options.precision = "float32";
  return options.completed(problem);
}

}  // namespace

DiscreteSac::DiscreteSac(const Sac::Options& options, const Problem& problem, Rng rng)
    : options_(fused(options, problem)),
      discount_(static_cast<float>(problem.discount)),
      choices_(problem),
      experience_(problem, *options_.lanes, options_.replay, rng.fork("environment"), coding()),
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
  const double entropy = std::lerp(options_.entropy, options_.final_entropy, share_done());
  const SacLosses losses = networks_.update(
      batch_,
      {.rate = kernels::cosine_rate(options_.rate, share_done(), options_.final_rate),
       .discount = discount_,
       .tau = static_cast<float>(options_.tau),
       .option_temperature = option_temperature(),
       .target_entropy = static_cast<float>(entropy * choices_.amounts())},
      rng_);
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
  keep("networks", networks_);
  keep("rng", rng_);
  keep("updates", updates_);
}

}  // namespace inlier
