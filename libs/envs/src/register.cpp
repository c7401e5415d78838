#include "inlier/envs/register.hpp"

#include "inlier/envs/doya_pendulum.hpp"
#include "inlier/envs/pendulum.hpp"

namespace inlier {
namespace {

template <class PlantClass>
void add_plant(Registry& registry, const std::string& name, const std::string& summary) {
  using Options = typename PlantClass::Options;
  registry.environments.add<Options>(name, summary, [](const Options& options, int lanes) {
    return simulate(std::make_shared<PlantClass>(options), lanes);
  });
}

}  // namespace

void register_environments(Registry& registry) {
  add_plant<Pendulum>(registry, "pendulum", "Gymnasium's Pendulum-v1");
  add_plant<DoyaPendulum>(registry, "doya-pendulum", "The swing-up of the GMM Q-learning paper");
}

}  // namespace inlier
