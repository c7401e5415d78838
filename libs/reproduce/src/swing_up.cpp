#include "inlier/reproduce/swing_up.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "inlier/agents/gmm_q.hpp"
#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr double kPi = std::numbers::pi;

// What the paper leaves open. Its gates are in the plant's own units.
struct OpenSettings {
  int hold;
  int arc;
  double discount;
  int torques;
  double rho;
  double delta;
  double c;
};

// Section 6 of the paper, turned into shares of each range.
Json paper_config(const OpenSettings& open) {
  const double angle = 2 * kPi;
  const double speed = 16;
  const double torque = 10;
  const double value = 2 / (1 - open.discount);
  // Eq. 31: each variance, not each deviation, is a multiple of the range.
  const auto deviations = [&](double multiple) {
    const auto share = [&](double range) { return std::sqrt(multiple / range); };
    return Json{{"state", {share(angle), share(speed)}},
                {"action", share(torque)},
                {"value", share(value)}};
  };
  return {{"env", {{"hold", open.hold}, {"arc", open.arc}}},
          {"discount", open.discount},
          {"agent",
           {{"reward_range", {-1, 1}},
            {"levels", open.torques},
            {"exploration", 1},
            {"novelty", 0},
            {"initial_units", 20},
            {"initial_value", 1},
            {"initial_weight", 0.1},
            {"initial", deviations(1)},
            {"floor", {{"state", 1e-4}, {"action", 1e-4}, {"value", 1e-4}}},
            {"forgetting", "local"},
            {"memory", 10},
            {"memory_growth", 0.001},
            {"trace_rate", 0},
            {"max_units", 128},
            {"error_gate", std::sqrt(open.delta) / value},
            {"density_gate", open.rho * angle * speed * torque * value},
            {"added", deviations(open.c)},
            {"replays", 0},
            {"batch_steps", 0}}}};
}

}  // namespace

Json swing_up_config(const std::string& setting) {
  if (setting == "paper") {
    return paper_config(
        {.hold = 1, .arc = 1, .discount = 0.99, .torques = 2, .rho = 3e-6, .delta = 40, .c = 0.13});
  }
  if (setting == "paper-held") {
    return paper_config({.hold = 10,
                         .arc = 40,
                         .discount = 0.9,
                         .torques = 21,
                         .rho = 1e-7,
                         .delta = 2,
                         .c = 0.05});
  }
  if (setting == "online") {
    return {{"env", {{"arc", 10}}}, {"discount", 0.9}, {"agent", {{"preset", "online"}}}};
  }
  if (setting == "default") return Json::object();
  throw InputError("unknown setting '{}'. Choose paper, paper-held, online or default.", setting);
}

SwingUpTest test_swing_up(const DoyaPendulum::Options& plant, Policy& policy, Rng rng) {
  constexpr std::array kEighthsOfPi = {8, 7, -6, 5, -4, 3, -2, 1};
  constexpr int kTicks = 1000;
  constexpr int kTicksToRise = 700;
  constexpr double kUpright = 0.95;

  const DoyaPendulum ticking({.hold = 1, .noise = plant.noise});
  History history(ticking.spec(), 1, policy.window());
  Matrix observed(1, 2);
  Matrix torque(1, 1);
  SwingUpTest test;
  for (const int eighths : kEighthsOfPi) {
    std::array state = {wrap_angle(eighths * kPi / 8), 0.0};
    for (int tick = 0; tick < kTicks; ++tick) {
      if (tick % plant.hold == 0) {
        ticking.observe(state, rng, row_span(observed, 0));
        if (tick == 0) {
          history.start(0, row_span(observed, 0));
          policy.begin(history, 0);
        } else {
          history.push(observed);
        }
        policy.act(history, torque);
        history.choose(torque);
      }
      if (eighths == 8) test.from_hanging.push_back(state[0]);
      const double height = ticking.step(state, row_span(torque, 0), rng);
      test.mean_return += height / kEighthsOfPi.size();
      if (tick >= kTicksToRise && height < kUpright) test.passed = false;
    }
  }
  return test;
}

SwingUpRun run_swing_up(const Json& config, int episodes, RunUntil until, Rng rng) {
  const auto options = parse_options<DoyaPendulum::Options>(config.value("env", Json()), "env");
  const auto plant = std::make_shared<DoyaPendulum>(options);
  const Problem problem{.spec = plant->spec(),
                        .discount = config.value("discount", GmmQOptions::kDiscount),
                        .environment = [&](int lanes) { return simulate(plant, lanes); }};
  GmmQ agent(parse_options<GmmQOptions>(config.value("agent", Json()), "agent"), problem,
             rng.fork("agent"));

  SwingUpRun run;
  Metrics unused;
  for (int episode = 1, passes = 0; episode <= episodes; ++episode) {
    while (agent.progress().done < episode) agent.step(unused);
    SwingUpTest test = test_swing_up(options, agent.policy(), rng.fork("test", episode));
    run.returns.push_back(test.mean_return);
    run.passes.push_back(test.passed);
    run.from_hanging = std::move(test.from_hanging);
    if (run.converged) continue;
    run.units = agent.policy().mixture().size();
    passes = test.passed ? passes + 1 : 0;
    if (passes < kPassesToConverge) continue;
    run.converged = episode - kPassesToConverge + 1;
    if (until == RunUntil::converged) break;
  }
  return run;
}

void to_json(Json& json, const SwingUpRun& run) {
  json = {{"converged", run.converged ? Json(*run.converged) : Json()},
          {"units", run.units},
          {"returns", run.returns},
          {"passes", run.passes}};
}

}  // namespace inlier
