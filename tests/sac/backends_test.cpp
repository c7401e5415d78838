#include <gmock/gmock.h>

#include "inlier/kernels/simd.hpp"
#include "support/sac_batch.hpp"

namespace inlier {
namespace {

struct Shape {
  int features;
  int actions;
  std::vector<int> hidden;
  int batch;
};

const std::vector<Shape> kShapes = {{3, 1, {64, 64}, 100},   {1, 1, {1}, 1},
                                    {7, 3, {33, 17, 5}, 37}, {19, 5, {100}, 13},
                                    {4, 2, {256, 130}, 131}, {2, 17, {15, 49}, 2}};

// Float32 sums in different orders agree to a few units in the last place of the largest term.
void expect_same(const kernels::Buffer& fused, const kernels::Buffer& reference, const char* what) {
  const Eigen::Map<const Vector> ours(fused.data(), std::ssize(fused));
  const Eigen::Map<const Vector> theirs(reference.data(), std::ssize(reference));
  EXPECT_LE((ours - theirs).cwiseAbs().maxCoeff(), 2e-5 * theirs.cwiseAbs().maxCoeff()) << what;
}

TEST(FusedSac, EveryGradientAgreesWithAutogradOnEachTarget) {
  for (const std::string& target : kernels::simd_targets()) {
    kernels::use_simd_target(target);
    for (const Shape& shape : kShapes) {
      SCOPED_TRACE(target + ", batch " + std::to_string(shape.batch));
      SacNetworks fused(shape.features, shape.actions, shape.hidden, 0.3, Rng(shape.batch));
      // Targets that differ from their critics, and one deviation beyond its limit.
      fused.targets = SacNetworks(shape.features, shape.actions, shape.hidden, 1, Rng(0)).targets;
      if (shape.actions > 1)
        fused.actor.values[fused.actor_shape.head.bias.offset + shape.actions] = 5;
      const testing::RandomSacBatch batch(fused, shape.batch, Rng(2));
      fused.begin_step(1e-3);
      SacNetworks reference = fused;

      const SacLosses ours = make_fused_sac(fused, shape.batch, 1)->update(fused, batch.view());
      const SacLosses theirs = make_torch_sac("cpu")->update(reference, batch.view());
      EXPECT_NEAR(ours.critic, theirs.critic, 1e-4 * theirs.critic);
      EXPECT_NEAR(ours.actor, theirs.actor, 1e-4);
      EXPECT_NEAR(ours.temperature, theirs.temperature, 1e-4);
      expect_same(fused.actor.gradient, reference.actor.gradient, "actor");
      expect_same(fused.log_temperature.gradient, reference.log_temperature.gradient,
                  "temperature");
      for (int k = 0; k < 2; ++k) {
        expect_same(fused.critics[k].gradient, reference.critics[k].gradient, "critic");
        expect_same(fused.targets[k], reference.targets[k], "target");
      }
    }
  }
  kernels::use_simd_target(kernels::simd_targets().front());
}

// Rounding to 8 bits also flips a few ReLUs and choices of the lower critic.
TEST(FusedSac, Bfloat16GradientsStayWithinATenthOfAutograd) {
  if (!kernels::has_fast_bfloat16()) GTEST_SKIP() << "this processor has no fast bfloat16";
  for (const std::vector<int>& hidden : {std::vector{64, 64}, std::vector{37, 128, 64}}) {
    SacNetworks fused(3, 2, hidden, 0.3, Rng(1));
    const testing::RandomSacBatch batch(fused, 201, Rng(2));
    fused.begin_step(1e-3);
    SacNetworks reference = fused;
    make_fused_sac(fused, 201, 1, kernels::Precision::bfloat16)->update(fused, batch.view());
    make_torch_sac("cpu")->update(reference, batch.view());
    for (const auto& [ours, theirs] : {std::pair(&fused.actor, &reference.actor),
                                       std::pair(&fused.critics[0], &reference.critics[0])}) {
      const Eigen::Map<const Vector> rounded(ours->gradient.data(), std::ssize(ours->gradient));
      const Eigen::Map<const Vector> exact(theirs->gradient.data(), rounded.size());
      EXPECT_THAT((rounded - exact).norm() / exact.norm(),
                  ::testing::AllOf(::testing::Gt(1e-5), ::testing::Lt(0.1)));
    }
  }
}

TEST(FusedSac, ASecondThreadChangesNoBit) {
  for (const Shape& shape : kShapes) {
    const auto trained = [&](int threads, kernels::Precision precision) {
      SacNetworks networks(shape.features, shape.actions, shape.hidden, 0.3, Rng(1));
      const auto backend = make_fused_sac(networks, shape.batch, threads, precision);
      for (int update = 0; update < 30; ++update) {
        networks.begin_step(1e-3);
        backend->update(networks,
                        testing::RandomSacBatch(networks, shape.batch, Rng(update)).view());
      }
      return Checkpoint::save(networks);
    };
    for (const auto precision : {kernels::Precision::float32, kernels::Precision::bfloat16}) {
      EXPECT_TRUE(trained(1, precision) == trained(2, precision)) << "batch " << shape.batch;
    }
  }
}

// With every weight zero but the heads' biases, each critic is a constant, and the derivative of
// its loss by that bias is its value less the target.
TEST(FusedSac, OnlyTerminationStopsTheBootstrap) {
  for (const auto& [future, target] : {std::pair(0.9F, 10.0F), std::pair(0.0F, 1.0F)}) {
    SacNetworks networks(1, 1, std::vector{4}, 1e-30, Rng(1));
    const int bias = networks.critic_shape.head.bias.offset;
    for (int k = 0; k < 2; ++k) {
      std::ranges::fill(networks.critics[k].values, 0);
      std::ranges::fill(networks.targets[k], 0);
      networks.targets[k][bias] = k == 0 ? 10 : 12;
    }
    testing::RandomSacBatch batch(networks, 1, Rng(1));
    batch.reward = {1};
    batch.future = {future};
    networks.begin_step(1e-3);
    make_fused_sac(networks, 1, 1)->update(networks, batch.view());
    EXPECT_FLOAT_EQ(-networks.critics[0].gradient[bias], target);
  }
}

}  // namespace
}  // namespace inlier
