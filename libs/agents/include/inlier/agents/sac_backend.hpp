#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "inlier/kernels/adam.hpp"
#include "inlier/kernels/mlp.hpp"

namespace inlier {

/// SAC's weights and optimisers, in flat buffers that both backends work on.
struct SacNetworks {
  SacNetworks(int feature_count, int action_count, std::span<const int> hidden, double temperature,
              Rng rng);

  /// Begins an Adam step of all three, which a backend then takes.
  void begin_step(double rate);
  [[nodiscard]] float temperature() const { return std::exp(log_temperature.values[0]); }
  void checkpoint(Checkpoint& keep);

  int features;
  int actions;
  kernels::Mlp actor_shape;
  kernels::Mlp critic_shape;
  kernels::Parameters actor;
  std::array<kernels::Parameters, 2> critics;
  std::array<kernels::Buffer, 2> targets;
  kernels::Parameters log_temperature{1};
};

/// Everything that one update depends on.
struct SacBatch {
  kernels::ConstView taken;       ///< [B, F + m]: features, and the action taken
  kernels::ConstView next;        ///< [B, F]
  kernels::ConstView noise;       ///< [2m, B]: for the action now, and then for the next
  std::span<const float> reward;  ///< [B]
  std::span<const float> future;  ///< [B]: the discount, or 0 after termination
  float tau = 0;
  float target_entropy = 0;
};

struct SacLosses {
  float critic = 0;
  float actor = 0;
  float temperature = 0;
};

/// One whole update (Haarnoja et al. 2018, arXiv:1812.05905, algorithm 1). It leaves each gradient
/// in its Parameters. All three are taken at the weights that the update starts from, so each
/// critic can be updated on a thread of its own.
class SacBackend {
 public:
  virtual ~SacBackend() = default;
  virtual SacLosses update(SacNetworks& networks, const SacBatch& batch) = 0;
};

/// Hand-derived gradients on SIMD kernels. It uses up to two threads, which changes no bit.
std::unique_ptr<SacBackend> make_fused_sac(
    const SacNetworks& networks, int batch, int threads,
    kernels::Precision precision = kernels::Precision::float32);

/// LibTorch autograd: the reference, and the path for GPUs.
std::unique_ptr<SacBackend> make_torch_sac(const std::string& device);

}  // namespace inlier
