#include "inlier/envs/register.hpp"

#include "inlier/envs/doya_pendulum.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/envs/process_plant.hpp"

namespace inlier {
namespace {

void add_process(Registry& registry, const std::string& name, const std::string& summary,
                 Process (*process)()) {
  using Options = ProcessPlant::Options;
  registry.environments.add<Options>(name, summary, [process](const Options& options, int lanes) {
    return simulate(std::make_shared<ProcessPlant>(process(), options), lanes);
  });
}

}  // namespace

void register_environments(Registry& registry) {
  add_plant<Pendulum>(registry, "pendulum", "Gymnasium's Pendulum-v1");
  add_plant<DoyaPendulum>(registry, "doya-pendulum", "The swing-up of the GMM Q-learning paper");
  add_process(registry, "two-heaters", "Coupled heaters behind slow, coarse sensors", two_heaters);
  add_process(registry, "reactor", "A tank whose yield rises with heat until it runs away",
              reactor);
  add_process(registry, "four-tanks", "Eight levels and temperatures, three delayed actions",
              four_tanks);
}

}  // namespace inlier
