#include "inlier/agents/register.hpp"

#include "inlier/agents/gmm_q.hpp"

namespace inlier {

void register_agents(Registry& registry) {
  registry.agents.add<GmmQ>("gmm-q", "Q-learning on a Gaussian mixture");
}

}  // namespace inlier
