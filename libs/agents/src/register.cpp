#include "inlier/agents/register.hpp"

#include "inlier/agents/clone.hpp"
#include "inlier/agents/gmm_q.hpp"
#include "inlier/agents/sac.hpp"

namespace inlier {

void register_agents(Registry& registry) {
  registry.agents.add<Sac>("sac", "Soft actor-critic");
  registry.agents.add<GmmQ>("gmm-q", "Q-learning on a Gaussian mixture");
  registry.agents.add<Clone>("bc", "Behaviour cloning: a copy of the logged controller");
}

}  // namespace inlier
