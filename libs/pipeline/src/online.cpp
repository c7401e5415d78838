#include "online.hpp"

#include "inlier/envs/collect.hpp"
#include "inlier/nn/runtime.hpp"
#include "inlier/report/text.hpp"
#include "job.hpp"
#include "trial.hpp"

namespace inlier {
namespace {

constexpr int kRandomEpisodes = 5;
constexpr int kValidationEpisodes = 32;
constexpr int kTestEpisodes = 200;
constexpr int kPathsDrawn = 12;

}  // namespace

Json run_online(const Config& config, const std::filesystem::path& out, const Session& session) {
  nn::prepare(session.hardware);
  const auto& make = config.env->make;
  const Rng rng(config.seed);
  const std::unique_ptr<Environment> plant = make(1);
  const Spec spec = plant->spec();
  Job job(config, nullptr, out, session);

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
      job.train_agent(config.resolved["env"], problem,
                      BestPolicy(make, kValidationEpisodes, rng.fork("validation")));

  const auto scored = [&](const char* name, Policy& policy) {
    std::vector<Rollout> rollouts =
        roll_out(*make(kTestEpisodes), kTestEpisodes, policy, rng.fork("test"), Paths::kept);
    RunReport::Score& row = job.report.scores.emplace_back(score_row(name, rollouts));
    row.entry_rate = row.penalty = std::nullopt;
    return rollouts;
  };
  FunctionPolicy random = FunctionPolicy::uniform(spec, rng.fork("random"));
  const std::vector<Rollout> ours = scored("Policy", *job.export_policy(spec, agent, std::nullopt));
  const std::vector<Rollout> theirs = scored("Random actions", random);
  std::vector<double> gains(kTestEpisodes);
  for (int i = 0; i < kTestEpisodes; ++i) {
    gains[i] = ours[i].reward - theirs[i].reward;
    if (i < kPathsDrawn) job.report.paths.push_back(ours[i].path);
  }
  const Estimate gain = Estimate::of(gains);
  const RunReport::Score& own = job.report.scores.front();
  const std::string finding = fmt::format(
      "On the plant itself the policy's mean return is {}, and that of random actions is {}.",
      report::number(own.mean_return), report::number(job.report.scores.back().mean_return));
  job.report.verdict.add(
      gain.low > 0 ? Status::ok : Status::do_not_deploy,
      gain.low > 0 ? finding : finding + " That is no clear gain; train for longer.");
  job.report.spec = spec;
  job.report.headlines = {{"Return", report::number(own.mean_return),
                           fmt::format("over {} episodes on the plant", kTestEpisodes)}};
  job.summary["score"] = {
      {"policy", json_of(own)}, {"random", json_of(job.report.scores.back())}, {"gain", gain}};
  return job.finish();
}

}  // namespace inlier
