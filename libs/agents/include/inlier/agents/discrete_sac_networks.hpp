#pragma once

#include <array>
#include <optional>
#include <span>

#include "inlier/agents/choices.hpp"
#include "inlier/agents/sac_backend.hpp"
#include "inlier/train/replay.hpp"

namespace inlier {

/// The networks of soft actor-critic with discrete actions, and their update.
///
/// The actor draws the amounts. A critic reads the features and the amounts, and gives an advantage
/// for each option and then one value: Q is that value, plus each group's chosen advantage less the
/// group's mean. Options need no actor, since the best soft policy over them is the softmax of Q.
class DiscreteSacNetworks {
 public:
  /// What one update depends on, besides its transitions.
  struct Settings {
    double rate = 0;
    float discount = 0;
    float tau = 0;
    float option_temperature = 0;
    float target_entropy = 0;  ///< Of the amounts.
  };

  /// `choices` outlives it.
  DiscreteSacNetworks(const Choices& choices, std::span<const int> hidden, double temperature,
                      int batch, Rng rng);

  /// Draws a choice for each row of features. `at_random` is the chance that a group takes any
  /// allowed option, whatever its Q; amounts are uniform twice as often.
  void draw(ConstRows features, float option_temperature, double at_random, Rng& rng, Rows choices);
  /// It leaves each gradient in its Parameters.
  SacLosses update(Transitions& batch, const Settings& settings, Rng& rng);
  /// By how much each target of the last update exceeded the critics' mean.
  [[nodiscard]] const Vector& errors() const { return errors_; }
  void checkpoint(Checkpoint& keep);

  kernels::Mlp actor_shape;
  kernels::Mlp critic_shape;
  kernels::Parameters actor;
  std::array<kernels::Parameters, 2> critics;
  std::array<kernels::Buffer, 2> targets;
  kernels::Parameters log_temperature{1};

 private:
  // The actor's draw at a batch of states, and the critics' answer.
  struct Look {
    Look(const DiscreteSacNetworks& networks, int count);

    kernels::MlpPass actor;
    std::array<kernels::MlpPass, 2> critics;
    kernels::Table noise;
    kernels::Table amounts;
    kernels::Table log_probability;
    Matrix inputs;   // [count, features + amounts]
    Matrix chances;  // [count, options]
  };

  void draw_amounts(Look& look, ConstRows features, Rng& rng) const;
  void weigh_options(Look& look, std::span<const float* const> weights, float temperature) const;
  [[nodiscard]] float expected(kernels::ConstView outputs, int sample,
                               std::span<const float> chances) const;
  void set_slopes(kernels::View d_outputs, int sample, std::span<const float> chances,
                  float slope) const;
  [[nodiscard]] Vector values_after(Transitions& batch, float option_temperature, Rng& rng);
  float update_critic(int k, Transitions& batch, const Vector& wanted, float tau);
  void update_actor(Transitions& batch, const Settings& settings, Rng& rng, SacLosses& losses);

  const Choices& choices_;
  Look look_;
  std::optional<Look> lanes_;
  kernels::MlpPass::Transposed actor_transposed_;
  kernels::MlpPass::Transposed critic_transposed_;
  kernels::Table d_amounts_;
  Vector errors_;
  std::int64_t updates_ = 0;
};

}  // namespace inlier
