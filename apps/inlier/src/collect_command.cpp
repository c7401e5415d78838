#include "commands.hpp"
#include "inlier/core/files.hpp"
#include "inlier/data/logs.hpp"
#include "inlier/envs/collect.hpp"
#include "inlier/pipeline/config.hpp"
#include "inlier/pipeline/finished_run.hpp"

namespace inlier::cli {

int collect_command(const CollectArguments& arguments, const Registry& registry) {
  const std::unique_ptr<Environment> plant = parse_environment(arguments.env, registry).make(1);
  std::unique_ptr<DeployedPolicy> policy;
  if (!arguments.policy.empty()) {
    policy = std::make_unique<DeployedPolicy>(load_controller(arguments.policy),
                                              DeployedPolicy::Units::of_a_plant);
    require_same_columns(policy->spec(), plant->spec());
  }
  const Dataset logs = collect(*plant, policy.get(), {arguments.episodes, arguments.stop_when},
                               Rng(arguments.seed).fork("collect"));
  write_new_file(arguments.out, to_csv(logs), arguments.force);
  fmt::println("{}: {} rows, {} episodes, {} transitions, mean return {:.5g}", arguments.out,
               logs.rows.rows(), logs.episodes.size(), logs.transitions(),
               logs.rewards.cast<double>().sum() / static_cast<double>(logs.episodes.size()));
  return 0;
}

}  // namespace inlier::cli
