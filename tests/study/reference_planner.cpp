// The best that a policy could hope for: a planner that knows a process plant's equations and its
// whole state, upsets included, and is kept to a run's region. Only future noise is hidden from it.
//
// usage: reference_planner RUN PLANT [EPISODES [HORIZON SAMPLES ROUNDS]]
#include <fmt/format.h>

#include <map>

#include "inlier/agents/planner.hpp"
#include "inlier/core/features.hpp"
#include "inlier/envs/process_plant.hpp"
#include "inlier/pipeline/builtins.hpp"
#include "inlier/pipeline/config.hpp"
#include "inlier/task/penalty.hpp"

namespace inlier {
namespace {

constexpr double kSpansForEachBandwidth = 10;  // The slope of the default penalty.

struct SavedRegion {
  void checkpoint(Checkpoint& keep) {
    keep("region", region);
    keep("rewards", rewards);
  }

  Region region;
  RewardRange rewards;
};

class Reference {
 public:
  Reference(const Process& process, const SavedRegion& saved, const Planner::Options& options)
      : calm_(process, {.noise = 0}),
        saved_(saved),
        scale_(process.spec),
        horizon_(options.horizon),
        planner_(options, process.spec.action_size()),
        plan_(options.horizon * process.spec.action_size()),
        action_(process.spec.action_size()),
        path_(options.horizon, process.spec.state_size()),
        depths_(options.horizon),
        outside_(options.horizon) {}

  std::span<const float> act(const std::vector<double>& state, Rng& rng) {
    // What is left of the last plan is the first guess. An episode's first needs more work.
    std::shift_left(plan_.begin(), plan_.end(), std::ssize(action_));
    for (int pass = 0; pass < (started_ ? 1 : 4); ++pass) {
      planner_.improve(
          plan_, 1,
          [&](ConstRows plans, std::span<float> returns) {
            for (int i = 0; i < plans.rows(); ++i)
              returns[i] = value(state, row_span(plans, i), rng);
          },
          rng);
    }
    started_ = true;
    return action_at(plan_, 0);
  }

 private:
  std::span<const float> action_at(std::span<const float> plan, int step) {
    const auto m = static_cast<int>(action_.size());
    for (int j = 0; j < m; ++j) action_[j] = scale_.to_plant(j, plan[step * m + j]);
    return action_;
  }

  float value(std::vector<double> state, std::span<const float> plan, Rng& rng) {
    double sum = 0;
    for (int step = 0; step < horizon_; ++step) {
      sum += calm_.step(state, action_at(plan, step), rng);
      calm_.observe(state, rng, row_span(path_, step));
    }
    saved_.region.measure(path_, depths_, outside_);
    for (const float depth : depths_) sum -= kSpansForEachBandwidth * saved_.rewards.span * depth;
    return static_cast<float>(sum);
  }

  ProcessPlant calm_;
  const SavedRegion& saved_;
  ActionScale scale_;
  int horizon_;
  Planner planner_;
  std::vector<float> plan_;
  std::vector<float> action_;
  Matrix path_;
  std::vector<float> depths_;
  std::vector<std::uint8_t> outside_;
  bool started_ = false;
};

void report(const std::filesystem::path& run, const Process& process, int episodes,
            const Planner::Options& options) {
  const Config config = load_config(run / "config.json", {}, builtins());
  SavedRegion saved{Region(config.region, process.spec, config.density.make())};
  Checkpoint::restore(saved, Archive::load(run / "world.safetensors"));

  const ProcessPlant plant(process, {});
  Matrix reading(1, process.spec.state_size());
  std::vector<double> returns(episodes);
  int leaving = 0;
  for (int episode = 0; episode < episodes; ++episode) {
    // The plant has its own generator, so planners of any size meet the same starts and noise.
    Rng noise = Rng(config.seed).fork("plant", episode);
    Rng search = noise.fork("search");
    Reference reference(process, saved, options);
    std::vector<double> state = plant.start(episode, noise);
    bool left = false;
    for (int step = 0; step < plant.episode_length(); ++step) {
      returns[episode] += plant.step(state, reference.act(state, search), noise);
      plant.observe(state, noise, row_span(reading, 0));
      float depth = 0;
      std::uint8_t outside = 0;
      saved.region.measure(reading, {&depth, 1}, {&outside, 1});
      left = left || outside != 0;
    }
    leaving += left ? 1 : 0;
  }
  const Eigen::Map<const Eigen::ArrayXd> all(returns.data(), episodes);
  fmt::println(R"({{"return": {}, "standard_error": {}, "leaving": {}}})", all.mean(),
               std::sqrt((all - all.mean()).square().sum()) / episodes,
               static_cast<double>(leaving) / episodes);
}

}  // namespace
}  // namespace inlier

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a study may just abort.
  using namespace inlier;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto number = [&](std::size_t index, int otherwise) {
    return index < words.size() ? std::stoi(words[index]) : otherwise;
  };
  const std::map<std::string, Process> processes = {
      {"two-heaters", two_heaters()}, {"reactor", reactor()}, {"four-tanks", four_tanks()}};
  report(words.at(0), processes.at(words.at(1)), number(2, 24),
         {.horizon = number(3, 15), .samples = number(4, 16), .rounds = number(5, 96)});
}
