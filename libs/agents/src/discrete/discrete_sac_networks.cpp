#include "inlier/agents/discrete_sac_networks.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "inlier/kernels/gaussian.hpp"

namespace inlier {
namespace {

using kernels::view_of;

// A critic learns what an amount does only from amounts that differ, and a tuned actor's hardly do.
constexpr double kAmountsAtRandom = 2;  // Times as often as options.
// An option that is not chosen now must keep good amounts, or it never would be.
constexpr float kShareOfAllOptions = 0.2F;

}  // namespace

DiscreteSacNetworks::Look::Look(const DiscreteSacNetworks& networks, int count)
    : actor(networks.actor_shape, count),
      critics{kernels::MlpPass(networks.critic_shape, count),
              kernels::MlpPass(networks.critic_shape, count)},
      noise(networks.choices_.amounts(), count),
      amounts(noise),
      log_probability(1, count),
      inputs(count, networks.choices_.features() + networks.choices_.amounts()),
      chances(count, networks.choices_.options()) {}

DiscreteSacNetworks::DiscreteSacNetworks(const Choices& choices, std::span<const int> hidden,
                                         double temperature, int batch, Rng rng)
    : actor_shape(choices.features(), hidden, 2 * std::max(choices.amounts(), 1)),
      critic_shape(choices.features() + choices.amounts(), hidden, choices.options() + 1),
      actor(actor_shape.size),
      critics{kernels::Parameters(critic_shape.size), kernels::Parameters(critic_shape.size)},
      choices_(choices),
      look_(*this, batch),
      actor_transposed_(look_.actor.make_transposed()),
      critic_transposed_(look_.critics[0].make_transposed()),
      d_amounts_(choices.amounts(), batch) {
  actor_shape.initialise(actor.values.data(), rng);
  for (int k = 0; k < 2; ++k) {
    critic_shape.initialise(critics[k].values.data(), rng);
    targets[k] = critics[k].values;
  }
  log_temperature.values[0] = static_cast<float>(std::log(temperature));
}

void DiscreteSacNetworks::draw_amounts(Look& look, ConstRows features, Rng& rng) const {
  const auto count = static_cast<int>(features.rows());
  look.inputs.leftCols(features.cols()) = features;
  if (choices_.amounts() == 0) return;
  look.actor.forward(actor.values.data(), view_of(features), {0, count});
  kernels::fill_normal(rng, look.noise.view());
  kernels::squash(look.actor.outputs(), look.noise.view(), look.amounts.view(),
                  look.log_probability.row(0));
  for (int j = 0; j < choices_.amounts(); ++j)
    look.inputs.col(features.cols() + j) = Vector::Map(look.amounts.row(j), count);
}

// Runs the first critics with `weights`. The chances are the softmax of their mean advantages.
void DiscreteSacNetworks::weigh_options(Look& look, std::span<const float* const> weights,
                                        float temperature) const {
  const auto count = static_cast<int>(look.inputs.rows());
  look.chances.setZero();
  for (std::size_t k = 0; k < weights.size(); ++k) {
    look.critics[k].forward(weights[k], view_of(look.inputs), {0, count});
    for (int option = 0; option < choices_.options(); ++option)
      look.chances.col(option) += Vector::Map(look.critics[k].outputs().row(option), count);
  }
  const float sharpness = 1 / (temperature * static_cast<float>(weights.size()));
  for (int i = 0; i < count; ++i) {
    for (const auto& [first, size] : choices_.groups()) {
      const std::span<float> own = row_span(look.chances, i).subspan(first, size);
      for (int option = 0; option < size; ++option) {
        if (choices_.forbids(row_span(look.inputs, i), first + option)) own[option] = -HUGE_VALF;
      }
      const float best = std::ranges::max(own);
      float total = 0;
      for (float& value : own) {
        constexpr float kNegligible = -20;
        const float exponent = (value - best) * sharpness;
        total += value = exponent < kNegligible ? 0 : std::exp(exponent);
      }
      for (float& value : own) value /= total;
    }
  }
}

float DiscreteSacNetworks::expected(kernels::ConstView outputs, int sample,
                                    std::span<const float> chances) const {
  float value = outputs.row(choices_.options())[sample];
  for (const auto& [first, count] : choices_.groups()) {
    for (int option = first; option < first + count; ++option)
      value += (chances[option] - 1.0F / static_cast<float>(count)) * outputs.row(option)[sample];
  }
  return value;
}

// The derivatives of `slope` times expected().
void DiscreteSacNetworks::set_slopes(kernels::View d_outputs, int sample,
                                     std::span<const float> chances, float slope) const {
  d_outputs.row(choices_.options())[sample] = slope;
  for (const auto& [first, count] : choices_.groups()) {
    for (int option = first; option < first + count; ++option)
      d_outputs.row(option)[sample] = (chances[option] - 1.0F / static_cast<float>(count)) * slope;
  }
}

void DiscreteSacNetworks::draw(ConstRows features, float option_temperature, double at_random,
                               Rng& rng, Rows choices) {
  if (!lanes_ || lanes_->inputs.rows() != features.rows())
    lanes_.emplace(*this, static_cast<int>(features.rows()));
  Look& look = *lanes_;
  draw_amounts(look, features, rng);
  weigh_options(look, std::array<const float*, 2>{targets[0].data(), targets[1].data()},
                option_temperature);
  choices.leftCols(choices_.amounts()) = look.inputs.rightCols(choices_.amounts());
  for (int i = 0; i < features.rows(); ++i) {
    for (float& amount : choices.row(i).head(choices_.amounts())) {
      if (rng.uniform() < kAmountsAtRandom * at_random)
        amount = static_cast<float>(rng.uniform(-1, 1));
    }
    int place = choices_.amounts();
    for (const auto& [first, count] : choices_.groups()) {
      const bool any = rng.uniform() < at_random;
      double total = 0;
      // Each option in turn takes the place of those before it, with its share of the chance so
      // far.
      for (int option = first; option < first + count; ++option) {
        if (choices_.forbids(row_span(features, i), option)) continue;
        const double chance = any ? 1 : look.chances(i, option);
        total += chance;
        if (!(rng.uniform() * total > chance)) choices(i, place) = static_cast<float>(option);
      }
      ++place;
    }
  }
}

// The soft value of each next state, by the mean of the target critics. Their minimum would take
// their disagreement off every step, which over a long horizon feeds on itself.
Vector DiscreteSacNetworks::values_after(Transitions& batch, float option_temperature, Rng& rng) {
  draw_amounts(look_, batch.next(), rng);
  weigh_options(look_, std::array<const float*, 2>{targets[0].data(), targets[1].data()},
                option_temperature);
  const float temperature = std::exp(log_temperature.values[0]);
  Vector values(batch.rows.rows());
  for (int i = 0; i < values.size(); ++i) {
    const std::span<const float> chances = row_span(look_.chances, i);
    float entropy = 0;
    for (const float chance : chances) entropy -= chance > 0 ? chance * std::log(chance) : 0;
    values[i] = std::midpoint(expected(look_.critics[0].outputs(), i, chances),
                              expected(look_.critics[1].outputs(), i, chances)) +
                option_temperature * entropy - temperature * look_.log_probability.row(0)[i];
  }
  return values;
}

// The look's chances are 1 for the options that were taken.
float DiscreteSacNetworks::update_critic(int k, Transitions& batch, const Vector& wanted,
                                         float tau) {
  const auto count = static_cast<int>(wanted.size());
  const kernels::ConstView inputs =
      view_of(batch.rows).slice_cols(0, choices_.features() + choices_.amounts());
  kernels::MlpPass& pass = look_.critics[k];
  kernels::Parameters& weights = critics[k];
  pass.forward(weights.values.data(), inputs, {0, count});
  float loss = 0;
  for (int i = 0; i < count; ++i) {
    const float error = expected(pass.outputs(), i, row_span(look_.chances, i)) - wanted[i];
    set_slopes(pass.d_outputs(), i, row_span(look_.chances, i), error / static_cast<float>(count));
    errors_[i] -= error / 2;
    loss += error * error / static_cast<float>(2 * count);
  }
  pass.transpose_weights(weights.values.data(), critic_transposed_);
  pass.backward(weights.values.data(), critic_transposed_, {0, count});
  pass.weight_gradient(inputs, weights.gradient.data(), 0, 1, [&](int first, int last) {
    weights.apply(first, last, targets[k].data(), tau);
  });
  return loss;
}

// The critics take turns to guide it.
void DiscreteSacNetworks::update_actor(Transitions& batch, const Settings& settings, Rng& rng,
                                       SacLosses& losses) {
  const auto count = static_cast<int>(batch.rows.rows());
  const float share = 1 / static_cast<float>(count);
  const float temperature = std::exp(log_temperature.values[0]);
  const float* const weights = critics[updates_ % 2].values.data();
  draw_amounts(look_, batch.now(), rng);
  weigh_options(look_, {&weights, 1}, settings.option_temperature);
  kernels::MlpPass& pass = look_.critics[0];
  float log_probability = 0;
  for (int i = 0; i < count; ++i) {
    for (const auto& [first, size] : choices_.groups()) {
      const auto allowed = [&](int option) {
        return !choices_.forbids(row_span(look_.inputs, i), option);
      };
      const auto options = std::views::iota(first, first + size);
      const float even = 1 / static_cast<float>(std::ranges::count_if(options, allowed));
      for (const int option : options | std::views::filter(allowed))
        look_.chances(i, option) = std::lerp(look_.chances(i, option), even, kShareOfAllOptions);
    }
    set_slopes(pass.d_outputs(), i, row_span(look_.chances, i), -share);
    losses.actor -= share * expected(pass.outputs(), i, row_span(look_.chances, i));
    log_probability += share * look_.log_probability.row(0)[i];
  }
  losses.actor += temperature * log_probability;
  pass.transpose_weights(weights, critic_transposed_);
  pass.backward(weights, critic_transposed_, {0, count});
  pass.input_gradient(weights, choices_.features(), d_amounts_.view());

  kernels::squash_backward(look_.actor.outputs(), look_.noise.view(), look_.amounts.view(),
                           d_amounts_.view(), temperature * share, look_.actor.d_outputs());
  look_.actor.transpose_weights(actor.values.data(), actor_transposed_);
  look_.actor.backward(actor.values.data(), actor_transposed_, {0, count});
  look_.actor.weight_gradient(view_of(batch.rows).slice_cols(0, choices_.features()),
                              actor.gradient.data(), 0, 1,
                              [&](int first, int last) { actor.apply(first, last); });

  log_temperature.gradient[0] = -(log_probability + settings.target_entropy);
  losses.temperature = log_temperature.values[0] * log_temperature.gradient[0];
  log_temperature.apply();
}

SacLosses DiscreteSacNetworks::update(Transitions& batch, const Settings& settings, Rng& rng) {
  for (kernels::Parameters* each : {&actor, &critics[0], &critics[1], &log_temperature})
    each->begin_step(settings.rate);
  const Vector later = values_after(batch, settings.option_temperature, rng);
  const Vector wanted = batch.reward() + settings.discount * batch.continues().cwiseProduct(later);
  SacLosses losses;
  if (choices_.amounts() > 0) update_actor(batch, settings, rng, losses);
  look_.chances.setZero();
  for (int i = 0; i < wanted.size(); ++i) {
    for (const float option : batch.action().row(i).tail(choices_.groups().size()))
      look_.chances(i, static_cast<int>(option)) = 1;
  }
  errors_.setZero(wanted.size());
  for (int k = 0; k < 2; ++k) losses.critic += update_critic(k, batch, wanted, settings.tau);
  ++updates_;
  return losses;
}

void DiscreteSacNetworks::checkpoint(Checkpoint& keep) {
  keep("actor", actor);
  keep("log_temperature", log_temperature);
  keep("updates", updates_);
  for (int k = 0; k < 2; ++k) {
    keep("critic" + std::to_string(k), critics[k]);
    keep("target" + std::to_string(k), std::span<float>(targets[k]));
  }
}

}  // namespace inlier
