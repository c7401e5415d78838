#include "online.hpp"

#include "deployment.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/envs/collect.hpp"
#include "inlier/nn/runtime.hpp"
#include "inlier/report/text.hpp"
#include "inlier/train/safe_action.hpp"
#include "inlier/verdict/evaluation.hpp"
#include "run_writer.hpp"

namespace inlier {
namespace {

constexpr int kRandomEpisodes = 5;
constexpr int kValidationEpisodes = 32;
constexpr int kTestEpisodes = 200;
constexpr int kBlindEpisodes = 4;
constexpr int kPathsDrawn = 12;

}  // namespace

Json run_online(const Config& config, const std::filesystem::path& out, const Session& session) {
  nn::prepare(session.hardware);
  const auto& make = config.env->make;
  const Rng rng(config.seed);
  const std::unique_ptr<Environment> plant = make(1);
  const Spec spec = plant->spec();
  RunWriter writer(config, nullptr, out, session);

  const Vector seen =
      collect(*plant, nullptr, {.episodes = kRandomEpisodes}, rng.fork("rewards")).rewards;
  const RewardRange rewards = RewardRange::of({seen.begin(), seen.end()});
  const Problem problem{.spec = spec,
                        .discount = config.discount,
                        .environment = make,
                        .reward_mean = rewards.mean,
                        .reward_span = rewards.span,
                        .hardware = session.hardware};
  const Trained agent =
      writer.train_agent(with_code(config.resolved["env"], config.env->built_in), problem,
                         BestPolicy(make, kValidationEpisodes, rng.fork("validation")));

  const auto scored = [&](const char* name, Policy& policy) {
    std::vector<Rollout> rollouts =
        roll_out(*make(kTestEpisodes), kTestEpisodes, policy, rng.fork("test"), Paths::kept);
    RunReport::Score& row = writer.report.scores.emplace_back(score_row(name, rollouts));
    row.entry_rate = row.penalty = std::nullopt;
    return rollouts;
  };
  FunctionPolicy random = FunctionPolicy::uniform(spec, rng.fork("random"));
  const auto controller = std::make_shared<const Controller>(Controller::around(
      agent.policy, spec,
      {.hold_steps = kHoldSteps,
       .safe_action = choose_safe_action(spec, {}, {make, kBlindEpisodes, rewards.worst},
                                         rng.fork("safe action"))}));
  DeployedPolicy policy(controller);
  const std::vector<Rollout> ours = scored("Policy", policy);
  const std::vector<Rollout> theirs = scored("Random actions", random);
  std::vector<double> gains(kTestEpisodes);
  for (int i = 0; i < kTestEpisodes; ++i) {
    gains[i] = ours[i].reward - theirs[i].reward;
    if (i < kPathsDrawn) writer.report.paths.push_back(ours[i].path);
  }
  const Estimate gain = Estimate::of(gains);
  const RunReport::Score& own = writer.report.scores.front();
  const std::string finding = fmt::format(
      "On the plant itself the policy's mean return is {}, and that of random actions is {}.",
      report::number(own.mean_return), report::number(writer.report.scores.back().mean_return));
  writer.report.verdict.add(
      gain.low > 0 ? Status::ok : Status::do_not_deploy,
      gain.low > 0 ? finding : finding + " That is no clear gain; train for longer.");
  writer.report.spec = spec;
  writer.report.headlines = {{"Return", report::number(own.mean_return),
                              fmt::format("over {} episodes on the plant", kTestEpisodes)}};
  writer.summary["score"] = {
      {"policy", json_of(own)}, {"random", json_of(writer.report.scores.back())}, {"gain", gain}};
  writer.export_controller(*controller);
  return writer.finish();
}

}  // namespace inlier
