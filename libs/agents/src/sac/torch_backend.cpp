#include "inlier/agents/sac_backend.hpp"
#include "inlier/nn/autograd.hpp"

namespace inlier {
namespace {

class TorchSac final : public SacBackend {
 public:
  explicit TorchSac(const std::string& device) : device_(device) {}

  SacLosses update(SacNetworks& networks, const SacBatch& batch) override {
    const auto critic = [&](const kernels::Buffer& values) {
      return nn::Network(networks.critic_shape, values.data(), device_);
    };
    const nn::Network actor(networks.actor_shape, networks.actor.values.data(), device_);
    const std::array critics = {critic(networks.critics[0].values),
                                critic(networks.critics[1].values)};
    const torch::Tensor taken = nn::tensor(batch.taken, device_);
    const torch::Tensor now = taken.slice(1, 0, networks.features);
    const std::vector<torch::Tensor> noise = nn::tensor(batch.noise, device_).t().chunk(2, 1);
    const float temperature = networks.temperature();

    torch::Tensor target;
    {
      const torch::NoGradGuard constant;
      const torch::Tensor next = nn::tensor(batch.next, device_);
      const nn::Squashed then = nn::squashed_gaussian(actor(next), noise[1]);
      const torch::Tensor inputs = torch::cat({next, then.action}, 1);
      const torch::Tensor value =
          torch::minimum(critic(networks.targets[0])(inputs), critic(networks.targets[1])(inputs));
      target = column(batch.reward) +
               column(batch.future) * (value.squeeze(1) - temperature * then.log_probability);
    }

    SacLosses losses;
    for (int k = 0; k < 2; ++k) {
      const torch::Tensor loss = 0.5 * torch::mse_loss(critics[k](taken).squeeze(1), target);
      critics[k].differentiate(loss, networks.critics[k].gradient.data());
      losses.critic += loss.item<float>();
    }

    const nn::Squashed chosen = nn::squashed_gaussian(actor(now), noise[0]);
    const torch::Tensor inputs = torch::cat({now, chosen.action}, 1);
    const torch::Tensor value = torch::minimum(critics[0](inputs), critics[1](inputs)).squeeze(1);
    const torch::Tensor actor_loss = (temperature * chosen.log_probability - value).mean();
    actor.differentiate(actor_loss, networks.actor.gradient.data());
    losses.actor = actor_loss.item<float>();

    const torch::Tensor log_temperature =
        column({networks.log_temperature.values.data(), 1}).requires_grad_();
    const torch::Tensor temperature_loss =
        -(log_temperature * (chosen.log_probability.detach() + batch.target_entropy)).mean();
    networks.log_temperature.gradient[0] =
        torch::autograd::grad({temperature_loss}, {log_temperature})[0].item<float>();
    losses.temperature = temperature_loss.item<float>();

    for (int k = 0; k < 2; ++k) {
      networks.critics[k].apply(0, networks.critic_shape.size, networks.targets[k].data(),
                                batch.tau);
    }
    networks.actor.apply();
    networks.log_temperature.apply();
    return losses;
  }

 private:
  [[nodiscard]] torch::Tensor column(std::span<const float> values) const {
    return nn::tensor({values.data(), static_cast<int>(values.size()), 1, 1}, device_).squeeze(1);
  }

  torch::Device device_;
};

}  // namespace

std::unique_ptr<SacBackend> make_torch_sac(const std::string& device) {
  return std::make_unique<TorchSac>(device);
}

}  // namespace inlier
