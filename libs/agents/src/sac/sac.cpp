#include "inlier/agents/sac.hpp"

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/kernels/gaussian.hpp"

namespace inlier {
namespace {

// A world model can make new transitions for less than old ones cost to keep and to checkpoint.
std::int64_t replay_capacity(std::int64_t wanted, const Problem& problem) {
  constexpr std::int64_t kMostBytes = 64'000'000;
  if (!problem.logs || wanted != Sac::Options().replay) return wanted;
  const Transitions one(1, Features(problem.spec, problem.window).size(),
                        problem.spec.action_size());
  return std::min<std::int64_t>(wanted, kMostBytes / sizeof(float) / one.rows.cols());
}

}  // namespace

Sac::Options Sac::Options::completed(const Problem& problem) const {
  Options options = *this;
  const bool in_model = problem.logs != nullptr;
  const bool on_gpu = problem.hardware.device != "cpu";
  options.backend = options.backend.value_or(on_gpu ? "torch" : "fused");
  options.updates = options.updates.value_or(in_model ? 40'000 : 15'000);
  // A policy from logs must be precise at a set-point.
  const bool rounds = !in_model && options.backend == "fused" && kernels::has_fast_bfloat16();
  options.precision = options.precision.value_or(rounds ? "bfloat16" : "float32");
  options.lanes = options.lanes.value_or(in_model ? 256 : 1);
  options.steps_per_update = options.steps_per_update.value_or(in_model ? 4 : 1);
  options.warmup = options.warmup.value_or(in_model ? 10'000 : 500);
  return options;
}

Json Sac::Options::chosen() const {
  return {{"updates", *updates},
          {"backend", *backend},
          {"precision", *precision},
          {"lanes", *lanes},
          {"steps_per_update", *steps_per_update},
          {"warmup", *warmup}};
}

void Sac::Options::keys(Keys& key) {
  nn::hidden_key(key, hidden);
  key("batch", batch, "Transitions in one update").at_least(1).at_most(16384);
  key("updates", updates, "Updates in all").at_least(1).at_most(1e12);
  key("backend", backend, "fused, or torch (LibTorch autograd; the default on a GPU)")
      .one_of({"fused", "torch"});
  key("precision", precision,
      "Of the fused products; on-line, bfloat16 by default where that is faster")
      .one_of({"float32", "bfloat16"});
  key("rate", rate, "Adam's first learning rate").above(0);
  key("final_rate", final_rate, "Its last, as a share of the first").at_least(0).at_most(1);
  key("tau", tau, "How far the target critics follow in one update").above(0).at_most(1);
  key("temperature", temperature, "The first weight of entropy; it is then tuned").above(0);
  key("entropy", entropy, "The entropy to keep at first, in nats an action");
  key("final_entropy", final_entropy, "The entropy to keep at the end");
  key("lanes", lanes, "Episodes run side by side").at_least(1).at_most(16384);
  key("steps_per_update", steps_per_update, "Environment steps for each update")
      .above(0)
      .at_most(1024);
  key("warmup", warmup, "Steps of random actions before the first update").at_least(1).at_most(1e7);
  key("replay", replay, "Transitions kept; in a world model, the default is cut to 64 MB")
      .at_least(1)
      .at_most(1e8);
}

Sac::Sac(const Options& options, const Problem& problem, Rng rng)
    : options_(options.completed(problem)),
      discount_(static_cast<float>(problem.discount)),
      action_scale_(problem.spec),
      experience_(problem, *options_.lanes, replay_capacity(options_.replay, problem),
                  rng.fork("environment")),
      networks_(experience_.features().size(), problem.spec.action_size(), options_.hidden,
                options_.temperature, rng.fork("weights")),
      backend_(options_.backend == "fused"
                   ? make_fused_sac(networks_, options_.batch, problem.hardware.threads,
                                    options_.precision == "float32" ? kernels::Precision::float32
                                                                    : kernels::Precision::bfloat16)
                   : make_torch_sac(problem.hardware.device)),
      policy_(problem.spec, experience_.features(), networks_.actor_shape,
              networks_.actor.values.data()),
      sampler_(networks_, *options_.lanes),
      batch_(options_.batch, networks_.features, networks_.actions),
      noise_(2 * networks_.actions, options_.batch),
      rng_(rng.fork("updates")) {}

void Sac::step(Metrics& metrics) {
  const double due = static_cast<double>(*options_.warmup) +
                     static_cast<double>(updates_) * *options_.steps_per_update;
  if (static_cast<double>(experience_.steps()) < due) {
    experience_.collect(
        [this](ConstRows features, Rows actions) {
          if (experience_.steps() >= *options_.warmup)
            return sampler_(networks_, features, rng_, actions);
          for (float& action : actions.reshaped()) action = static_cast<float>(rng_.uniform(-1, 1));
        },
        share_done(), metrics);
    if (static_cast<double>(experience_.steps()) < due) return;
  }
  experience_.sample(rng_, batch_);
  const SacLosses losses = update(batch_);
  metrics.add("train/critic_loss", losses.critic);
  metrics.add("train/actor_loss", losses.actor);
  metrics.add("train/ent_coef", networks_.temperature());
  metrics.add("train/ent_coef_loss", losses.temperature);
  if (!std::isfinite(losses.critic + losses.actor)) {
    throw Error("SAC's loss is not finite at update {}, so training stops. Try a lower agent.rate.",
                updates_);
  }
}

SacLosses Sac::update(Transitions& batch) {
  kernels::fill_normal(rng_, noise_.view());
  reward_ = batch.reward();
  future_ = discount_ * batch.continues();
  const double entropy = std::lerp(options_.entropy, options_.final_entropy, share_done());
  networks_.begin_step(kernels::cosine_rate(options_.rate, share_done(), options_.final_rate));
  ++updates_;
  auto taken = batch.taken();
  auto next = batch.next();
  return backend_->update(networks_,
                          {.taken = kernels::view_of(taken),
                           .next = kernels::view_of(next),
                           .noise = noise_.view(),
                           .reward = std::span(reward_.data(), reward_.size()),
                           .future = std::span(future_.data(), future_.size()),
                           .tau = static_cast<float>(options_.tau),
                           .target_entropy = static_cast<float>(entropy * networks_.actions)});
}

void Sac::sample(const History& history, Rng& rng, Rows actions) const {
  Features features = experience_.features();
  Matrix inputs(history.lanes(), features.size());
  features.encode(history, inputs);
  Sampler(networks_, history.lanes())(networks_, inputs, rng, actions);
  for (int j = 0; j < actions.cols(); ++j) {
    for (float& action : actions.col(j)) action = action_scale_.to_plant(j, action);
  }
}

Sac::Sampler::Sampler(const SacNetworks& networks, int lanes)
    : pass(networks.actor_shape, lanes),
      noise(networks.actions, lanes),
      actions(noise),
      log_probability(1, lanes) {}

void Sac::Sampler::operator()(const SacNetworks& networks, ConstRows features, Rng& rng,
                              Rows unit_actions) {
  const auto lanes = static_cast<int>(features.rows());
  pass.forward(networks.actor.values.data(), kernels::view_of(features), {0, lanes});
  kernels::fill_normal(rng, noise.view());
  kernels::squash(pass.outputs(), noise.view(), actions.view(), log_probability.row(0));
  for (int j = 0; j < networks.actions; ++j) {
    unit_actions.col(j) = Eigen::Map<const Vector>(actions.row(j), lanes);
  }
}

double Sac::share_done() const {
  return std::min(1.0, static_cast<double>(updates_) / static_cast<double>(*options_.updates));
}

Progress Sac::progress() const { return {updates_, *options_.updates, "updates"}; }

Json Sac::choices() const { return options_.chosen(); }

void Sac::checkpoint(Checkpoint& keep) {
  keep("experience", experience_);
  keep("networks", networks_);
  keep("rng", rng_);
  keep("updates", updates_);
}

}  // namespace inlier
