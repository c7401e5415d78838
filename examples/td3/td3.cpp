// The whole inlier program, with one more agent: TD3 (Fujimoto, van Hoof and Meger, 2018).
#include <inlier/cli/cli.hpp>
#include <inlier/nn/trainable.hpp>
#include <inlier/train/experience.hpp>

namespace {

using namespace inlier;

class Td3 final : public Agent {
 public:
  struct Options {
    std::vector<int> hidden = {64, 64};
    int batch = 128;
    std::int64_t updates = 12'000;
    double rate = 3e-3;
    double tau = 0.05;
    int delay = 2;
    double exploration = 0.2;
    double smoothing = 0.1;
    int lanes = 8;
    std::int64_t warmup = 2000;

    void keys(Keys& key) {
      nn::hidden_key(key, hidden);
      key("batch", batch, "Transitions in one update").at_least(1).at_most(16384);
      key("updates", updates, "Updates in all").at_least(1);
      key("rate", rate, "Adam's first learning rate").above(0);
      key("tau", tau, "How far the targets follow each time").above(0).at_most(1);
      key("delay", delay, "Critic updates for each actor update").at_least(1);
      key("exploration", exploration, "Noise on the actions taken").at_least(0);
      key("smoothing", smoothing, "Noise on the target's actions").at_least(0);
      key("lanes", lanes, "Environment steps for each update").at_least(1).at_most(16384);
      key("warmup", warmup, "Steps of random actions before the first update").at_least(0);
    }
  };

  Td3(const Options& options, const Problem& problem, Rng rng)
      : options_(options),
        discount_(problem.discount),
        device_(problem.hardware.device),
        experience_(problem, options.lanes, /*capacity=*/1'000'000, rng.fork("environment")),
        batch_(options.batch, experience_.features().size(), problem.spec.action_size()),
        actor_(batch_.features, options.hidden, batch_.actions, rng.fork("actor"), device_),
        critics_{critic(rng.fork("critic", 0)), critic(rng.fork("critic", 1))},
        policy_(actor_.policy(problem.spec, experience_.features())),
        rng_(rng.fork("noise")) {}

  void step(Metrics& metrics) override {
    const double share = static_cast<double>(updates_) / static_cast<double>(options_.updates);
    experience_.collect([&](ConstRows features, Rows actions) { explore(features, actions); },
                        share, metrics);
    if (experience_.steps() < options_.warmup) return;

    experience_.sample(rng_, batch_);
    const double rate = kernels::cosine_rate(options_.rate, share);
    update_critics(rate, metrics);
    if (++updates_ % options_.delay == 0) update_actor(rate, metrics);
  }

  [[nodiscard]] Progress progress() const override {
    return {updates_, options_.updates, "updates"};
  }

  Policy& policy() override { return policy_; }

  void checkpoint(Checkpoint& keep) override {
    keep("experience", experience_);
    keep("actor", actor_);
    keep("critic0", critics_[0]);
    keep("critic1", critics_[1]);
    keep("rng", rng_);
    keep("updates", updates_);
  }

 private:
  [[nodiscard]] nn::Trainable critic(Rng rng) const {
    return {batch_.features + batch_.actions, options_.hidden, 1, rng, device_};
  }

  [[nodiscard]] torch::Tensor tensor(ConstRows rows) const { return nn::to_tensor(rows, device_); }

  // Experience keeps every action in [-1, 1], whatever the plant's units.
  void explore(ConstRows features, Rows actions) {
    if (experience_.steps() < options_.warmup) {
      for (float& action : actions.reshaped()) action = static_cast<float>(rng_.uniform(-1, 1));
      return;
    }
    const torch::NoGradGuard constant;
    const torch::Tensor best = actor_(tensor(features)).tanh();
    nn::to_rows((best + options_.exploration * nn::normal_like(best, rng_)).clamp(-1, 1), actions);
  }

  // Both critics learn the lesser of the targets' values, at a slightly disturbed action.
  void update_critics(double rate, Metrics& metrics) {
    const torch::Tensor next = tensor(batch_.next());
    const torch::Tensor best = actor_.target(next).tanh();
    const torch::Tensor noise = options_.smoothing * nn::normal_like(best, rng_).clamp(-2.5, 2.5);
    const torch::Tensor then = torch::cat({next, (best + noise).clamp(-1, 1)}, 1);
    const torch::Tensor future = torch::minimum(critics_[0].target(then), critics_[1].target(then));
    const torch::Tensor value =
        tensor(batch_.reward()) + discount_ * tensor(batch_.continues()) * future;

    const torch::Tensor taken = tensor(batch_.taken());
    for (nn::Trainable& each : critics_) {
      metrics.add("train/critic_loss", each.descend(torch::mse_loss(each(taken), value), rate));
    }
  }

  // The actor climbs the first critic, and then every target follows.
  void update_actor(double rate, Metrics& metrics) {
    const torch::Tensor now = tensor(batch_.now());
    const torch::Tensor value = critics_[0](torch::cat({now, actor_(now).tanh()}, 1));
    metrics.add("train/actor_loss", actor_.descend(-value.mean(), rate));
    actor_.trail(options_.tau);
    for (nn::Trainable& each : critics_) each.trail(options_.tau);
  }

  Options options_;
  double discount_;
  torch::Device device_;
  Experience experience_;
  Transitions batch_;
  nn::Trainable actor_;
  std::array<nn::Trainable, 2> critics_;
  nn::MlpPolicy policy_;
  Rng rng_;
  std::int64_t updates_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  inlier::Registry registry = inlier::builtins();
  registry.agents.add<Td3>("td3", "Twin delayed deterministic policy gradient");
  return inlier::cli::run(argc, argv, registry);
}
