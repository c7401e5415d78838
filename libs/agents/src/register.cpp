#include "inlier/agents/register.hpp"

#include "inlier/agents/clone.hpp"
#include "inlier/agents/gmm_q.hpp"
#include "inlier/agents/mpc.hpp"
#include "inlier/agents/sac.hpp"
#include "inlier/agents/td3_bc.hpp"

namespace inlier {

void register_agents(Registry& registry) {
  registry.agents.add<Sac>("sac", "Soft actor-critic");
  registry.agents.add<GmmQ>("gmm-q", "Q-learning on a Gaussian mixture");
  registry.agents.add<Clone>("bc", "Behaviour cloning: a copy of the logged controller");
  registry.agents.add<Td3Bc>("td3-bc", "TD3 on the logs alone, held near the logged actions");
  registry.agents.add<Mpc>("mpc", "A sampling planner in the world model, distilled to a network");
}

}  // namespace inlier
