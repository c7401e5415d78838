#include "inlier/agents/td3_bc.hpp"

namespace inlier {

using kernels::ConstView;
using kernels::view_of;

Td3BcNetworks::Network::Network(const kernels::Mlp& mlp, int batch, Rng rng)
    : shape(mlp), weights(mlp.size), pass(mlp, batch), transposed(pass.make_transposed()) {
  shape.initialise(weights.values.data(), rng);
  target = weights.values;
}

ConstView Td3BcNetworks::Network::forward(const kernels::Buffer& values, ConstView inputs) {
  pass.forward(values.data(), inputs, {0, inputs.rows});
  return pass.outputs();
}

void Td3BcNetworks::Network::backward() {
  pass.transpose_weights(weights.values.data(), transposed);
  pass.backward(weights.values.data(), transposed, {0, pass.outputs().cols});
}

void Td3BcNetworks::Network::descend(ConstView inputs, double rate, float tau) {
  weights.begin_step(rate);
  pass.weight_gradient(inputs, weights.gradient.data(), 0, 1, [&](int first, int last) {
    weights.apply(first, last, target.data(), tau);
  });
}

void Td3BcNetworks::Network::checkpoint(Checkpoint& keep) {
  keep("weights", weights);
  keep("target", std::span<float>(target));
}

Td3BcNetworks::Td3BcNetworks(int features, int actions, std::span<const int> hidden, int batch,
                             Rng rng)
    : actor({features, hidden, actions}, batch, rng.fork("actor")),
      critics{Network({features + actions, hidden, 1}, batch, rng.fork("critic", 0)),
              Network({features + actions, hidden, 1}, batch, rng.fork("critic", 1))},
      judged_(batch, features + actions),
      goals_(batch),
      d_actions_(actions, batch) {}

void Td3BcNetworks::choose(const kernels::Buffer& weights, ConstRows features) {
  const ConstView outputs = actor.forward(weights, view_of(features));
  judged_.leftCols(features.cols()) = features;
  for (int j = 0; j < outputs.rows; ++j) {
    for (int i = 0; i < outputs.cols; ++i) {
      judged_(i, features.cols() + j) = std::tanh(outputs.row(j)[i]);
    }
  }
}

float Td3BcNetworks::update_critics(Transitions& batch, ConstRows noise, float discount,
                                    double rate, float tau) {
  const Eigen::Index size = goals_.size();
  const auto values = [&](Network& critic, const kernels::Buffer& weights, ConstView inputs) {
    return Eigen::Map<const Vector>(critic.forward(weights, inputs).data, size);
  };
  choose(actor.target, batch.next());
  auto next_action = judged_.rightCols(batch.actions);
  next_action = (next_action + noise).cwiseMax(-1).cwiseMin(1);
  goals_ = values(critics[0], critics[0].target, view_of(judged_))
               .cwiseMin(values(critics[1], critics[1].target, view_of(judged_)));
  goals_ = batch.reward() + discount * batch.continues().cwiseProduct(goals_);

  auto taken = batch.taken();
  float loss = 0;
  for (Network& critic : critics) {
    Eigen::Map<Vector> slopes(critic.pass.d_outputs().data, size);
    slopes = values(critic, critic.weights.values, view_of(taken)) - goals_;
    loss += slopes.squaredNorm() / static_cast<float>(size);
    slopes *= 2 / static_cast<float>(size);
    critic.backward();
    critic.descend(view_of(taken), rate, tau);
  }
  return loss;
}

float Td3BcNetworks::update_actor(Transitions& batch, float alpha, double rate, float tau) {
  constexpr float kLeastValue = 1e-6F;
  const Eigen::Index size = goals_.size();
  auto now = batch.now();
  choose(actor.weights.values, now);
  Network& critic = critics[0];
  const Eigen::Map<const Vector> values(
      critic.forward(critic.weights.values, view_of(judged_)).data, size);
  // The weight is a constant to the gradient. It frees alpha from the scale of the values.
  const float weight = alpha / std::max(values.cwiseAbs().mean(), kLeastValue);
  std::fill_n(critic.pass.d_outputs().data, size, -weight / static_cast<float>(size));
  critic.backward();
  critic.pass.input_gradient(critic.weights.values.data(), batch.features, d_actions_.view());

  const float share = 1 / static_cast<float>(size * batch.actions);
  imitation_error_ = 0;
  for (int j = 0; j < batch.actions; ++j) {
    for (int i = 0; i < size; ++i) {
      const float action = judged_(i, batch.features + j);
      const float miss = action - batch.action()(i, j);
      imitation_error_ += share * miss * miss;
      actor.pass.d_outputs().row(j)[i] =
          (d_actions_.row(j)[i] + 2 * share * miss) * (1 - action * action);
    }
  }
  actor.backward();
  actor.descend(view_of(now), rate, tau);
  return imitation_error_ - weight * values.mean();
}

void Td3BcNetworks::checkpoint(Checkpoint& keep) {
  keep("actor", actor);
  keep("critic0", critics[0]);
  keep("critic1", critics[1]);
}

}  // namespace inlier
