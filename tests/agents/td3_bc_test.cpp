#include "inlier/agents/td3_bc.hpp"

#include <gtest/gtest.h>

#include "inlier/nn/autograd.hpp"

namespace inlier {
namespace {

using kernels::Buffer;
using kernels::view_of;

constexpr float kDiscount = 0.9F;
constexpr float kAlpha = 2.5F;
constexpr float kTau = 0.25F;

struct Shape {
  int features;
  int actions;
  std::vector<int> hidden;
  int batch;
};

Eigen::Map<const Vector> mapped(const Buffer& values) {
  return {values.data(), std::ssize(values)};
}

// Float32 sums in different orders agree to a few units in the last place of the largest term.
void expect_same(const Buffer& ours, const Vector& theirs, const char* what) {
  EXPECT_LE((mapped(ours) - theirs).cwiseAbs().maxCoeff(), 2e-5 * theirs.cwiseAbs().maxCoeff())
      << what;
}

// `after` took one step from `before`, down the slope of `loss`.
void expect_step(const Td3BcNetworks::Network& before, const Td3BcNetworks::Network& after,
                 const nn::Network& leaves, const torch::Tensor& loss) {
  Buffer gradient(before.shape.size);
  leaves.differentiate(loss, gradient.data());
  expect_same(after.weights.gradient, mapped(gradient), "gradient");
  expect_same(after.target,
              (1 - kTau) * mapped(before.target) + kTau * mapped(after.weights.values), "target");
}

TEST(Td3Bc, BothUpdatesAgreeWithAutograd) {
  for (const auto& [features, actions, hidden, size] : std::vector<Shape>{
           {3, 1, {64, 64}, 100}, {7, 3, {33, 17, 5}, 37}, {19, 5, {100}, 13}, {1, 1, {9}, 1}}) {
    SCOPED_TRACE(size);
    Rng rng(size);
    const auto normal = [&] { return static_cast<float>(rng.normal()); };
    Transitions batch(size, features, actions);
    batch.rows = Matrix::NullaryExpr(size, batch.rows.cols(), normal);
    batch.continues() = (batch.continues().array() < 1).cast<float>();
    const Matrix noise = Matrix::NullaryExpr(size, actions, normal);
    const auto tensor = [](const Matrix& rows) { return nn::tensor(view_of(rows)).clone(); };

    Td3BcNetworks ours(features, actions, hidden, size, Rng(1));
    const Td3BcNetworks other(features, actions, hidden, size, Rng(2));
    ours.actor.target = other.actor.target;
    for (int k = 0; k < 2; ++k) ours.critics[k].target = other.critics[k].target;
    const Td3BcNetworks before = ours;
    const float critic_loss = ours.update_critics(batch, noise, kDiscount, 1e-2, kTau);
    const float actor_loss = ours.update_actor(batch, kAlpha, 1e-2, kTau);

    const auto target = [](const Td3BcNetworks::Network& network, const torch::Tensor& inputs) {
      return nn::Network(network.shape, network.target.data())(inputs).detach();
    };
    const torch::Tensor next = tensor(batch.next());
    const torch::Tensor later =
        torch::cat({next, (target(before.actor, next).tanh() + tensor(noise)).clamp(-1, 1)}, 1);
    const torch::Tensor goal =
        tensor(batch.reward()) +
        kDiscount * tensor(batch.continues()) *
            torch::minimum(target(before.critics[0], later), target(before.critics[1], later));
    float squares = 0;
    for (int k = 0; k < 2; ++k) {
      const nn::Network critic(before.critics[k].shape, before.critics[k].weights.values.data());
      const torch::Tensor loss = (critic(tensor(batch.taken())) - goal).square().mean();
      squares += loss.item<float>();
      expect_step(before.critics[k], ours.critics[k], critic, loss);
    }
    EXPECT_NEAR(critic_loss, squares, 1e-4 * squares);

    const nn::Network actor(before.actor.shape, before.actor.weights.values.data());
    const nn::Network critic(ours.critics[0].shape, ours.critics[0].weights.values.data());
    const torch::Tensor chosen = actor(tensor(batch.now())).tanh();
    const torch::Tensor values = critic(torch::cat({tensor(batch.now()), chosen}, 1));
    const torch::Tensor loss = (chosen - tensor(batch.action())).square().mean() -
                               kAlpha * values.mean() / values.abs().mean().detach();
    EXPECT_NEAR(actor_loss, loss.item<float>(), 1e-4);
    expect_step(before.actor, ours.actor, actor, loss);
  }
}

}  // namespace
}  // namespace inlier
