// Many seeds of gmm-q, as JSON: gmm_q_study SETTING FIRST_SEED SEEDS EPISODES UNTIL [CHANGES]
// SETTING is one of swing_up_config()'s, or "gymnasium". UNTIL is "converged" or "end". CHANGES
// is JSON to merge into the config.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inlier/agents/gmm_q.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/reproduce/swing_up.hpp"
#include "inlier/train/rollouts.hpp"

namespace {

using namespace inlier;

// The mean return over 100 starts, after every fifth episode of 200 steps.
Json run_gymnasium(const Json& config, int episodes, Rng rng) {
  constexpr int kStarts = 100;
  const auto plant = std::make_shared<Pendulum>(Pendulum::Options{});
  const Problem problem{.spec = plant->spec(),
                        .discount = config.value("discount", GmmQOptions::kDiscount),
                        .environment = [&](int lanes) { return simulate(plant, lanes); }};
  GmmQ agent(parse_options<GmmQOptions>(config.value("agent", Json()), "agent"), problem, rng);
  Metrics unused;
  std::vector<double> returns;
  for (int episode = 5; episode <= episodes; episode += 5) {
    while (agent.progress().done < episode) agent.step(unused);
    const auto scoring = simulate(plant, kStarts);
    returns.push_back(score(roll_out(*scoring, kStarts, agent.policy(), rng.fork("test"))).reward);
  }
  return {{"returns", returns}};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  const bool gymnasium = arguments.at(1) == "gymnasium";
  Json config = swing_up_config(gymnasium ? "default" : arguments[1]);
  const int first = std::stoi(arguments.at(2));
  const int episodes = std::stoi(arguments.at(4));
  const RunUntil until = arguments.at(5) == "end" ? RunUntil::last_episode : RunUntil::converged;
  if (argc > 6) config.merge_patch(parse_json(arguments[6], "CHANGES"));

  Json runs = Json::array();
  for (int seed = first; seed < first + std::stoi(arguments[3]); ++seed) {
    runs.push_back(gymnasium ? run_gymnasium(config, episodes, Rng(seed))
                             : Json(run_swing_up(config, episodes, until, Rng(seed))));
  }
  fmt::print("{}\n", runs.dump());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
