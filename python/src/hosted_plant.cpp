#include "hosted_plant.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "inlier/pipeline/builtins.hpp"

namespace inlier::python {
namespace {

struct GymnasiumOptions {
  std::string id;
  Json kwargs = Json::object();
  std::string fingerprint;

  void keys(Keys& key) {
    key("id", id, "Its name in Gymnasium's registry, such as Pendulum-v1");
    key("kwargs", kwargs, "Further arguments of gymnasium.make");
    key("fingerprint", fingerprint, "Filled in by inlier.run, to notice a changed environment");
  }
};

std::vector<Variable> variables(const HostedPlant::Ranges& ranges) {
  std::vector<Variable> result;
  for (const auto& [name, low, high] : ranges) result.push_back(Variable::between(name, low, high));
  return result;
}

std::vector<Variable> actions_of(const HostedPlant& plant) {
  std::vector<Variable> actions = variables(plant.actions);
  for (std::size_t j = 0; j < actions.size(); ++j) {
    if (!plant.whole.at(j)) continue;
    std::vector<double> levels(std::lround(actions[j].high - actions[j].low) + 1);
    std::iota(levels.begin(), levels.end(), actions[j].low);
    actions[j] = Variable::with_levels(actions[j].name, levels);
  }
  return actions;
}

class HostedEnvironment final : public Environment {
 public:
  HostedEnvironment(HostedPlant plant, int lanes)
      : plant_(std::move(plant)),
        spec_{.observations = variables(plant_.observations), .actions = actions_of(plant_)},
        episodes_(lanes) {}

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int window() const override { return 1; }

  void reset(int lane, Rng& rng, History& history) override {
    start(lane, static_cast<std::uint32_t>(rng.bits() >> 33));
    history.start(lane, episodes_[lane].state);
  }

  void step(const History& history, Rng& /*rng*/, Outcome& outcome) override {
    for (int lane = 0; lane < history.lanes(); ++lane) {
      outcome.reward[lane] = advance(lane, history.action(lane));
      std::ranges::copy(episodes_[lane].state, &outcome.next(lane, 0));
      outcome.end[lane] = episodes_[lane].end;
    }
  }

  // The plant's own state is out of reach, so resuming plays each episode again from its seed.
  void checkpoint(Checkpoint& keep) override {
    keep("episodes", episodes_);
    for (int lane = 0; keep.restoring() && lane < std::ssize(episodes_); ++lane) {
      const std::vector<float> actions = episodes_[lane].actions;
      start(lane, episodes_[lane].seed);
      for (std::size_t at = 0; at < actions.size(); at += spec_.action_size()) {
        advance(lane, std::span(actions).subspan(at, spec_.action_size()));
      }
    }
  }

 private:
  struct Played {
    std::uint32_t seed = 0;
    std::vector<float> actions;
    std::vector<float> state;
    End end = End::no;

    void checkpoint(Checkpoint& keep) {
      keep("seed", seed);
      keep("actions", actions);
    }
  };

  void start(int lane, std::uint32_t seed) {
    episodes_[lane] = {.seed = seed, .state = plant_.reset(lane, seed)};
  }

  // Returns the reward. A lane that has ended rests, because Gymnasium forbids further steps.
  float advance(int lane, std::span<const float> action) {
    Played& episode = episodes_[lane];
    if (episode.end != End::no) return 0;
    auto [next, reward, terminated, truncated] = plant_.step(lane, {action.begin(), action.end()});
    episode.actions.insert(episode.actions.end(), action.begin(), action.end());
    episode.state = std::move(next);
    episode.end = terminated ? End::terminated : truncated ? End::truncated : End::no;
    return reward;
  }

  HostedPlant plant_;
  Spec spec_;
  std::vector<Played> episodes_;
};

}  // namespace

Registry registry_with(OpenPlant open) {
  Registry registry = builtins();
  registry.environments.add<GymnasiumOptions>(
      "gymnasium", "Any Gymnasium environment with a Box of observations",
      [open = std::move(open)](const GymnasiumOptions& options, int lanes) {
        return std::make_unique<HostedEnvironment>(open(options.id, options.kwargs.dump()), lanes);
      });
  registry.environments.mark_built_in();
  return registry;
}

}  // namespace inlier::python
