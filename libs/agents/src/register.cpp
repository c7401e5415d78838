#include "inlier/agents/register.hpp"

#include "inlier/agents/clone.hpp"
#include "inlier/agents/discrete_clone.hpp"
#include "inlier/agents/discrete_sac.hpp"
#include "inlier/agents/gmm_q.hpp"
#include "inlier/agents/mpc.hpp"
#include "inlier/agents/pid.hpp"
#include "inlier/agents/sac.hpp"
#include "inlier/agents/td3_bc.hpp"

namespace inlier {
namespace {

template <class Continuous, class Discrete>
std::unique_ptr<Agent> by_actions(const typename Continuous::Options& options,
                                  const Problem& problem, Rng rng) {
  if (problem.spec.has_discrete_action()) return std::make_unique<Discrete>(options, problem, rng);
  return std::make_unique<Continuous>(options, problem, rng);
}

}  // namespace

void register_agents(Registry& registry) {
  registry.agents.add<Sac::Options>("sac", "Soft actor-critic", by_actions<Sac, DiscreteSac>);
  registry.agents.add<GmmQ>("gmm-q", "Q-learning on a Gaussian mixture");
  registry.agents.add<Clone::Options>("bc", "Behaviour cloning: a copy of the logged controller",
                                      by_actions<Clone, DiscreteClone>);
  registry.agents.add<Td3Bc>("td3-bc", "TD3 on the logs alone, held near the logged actions");
  registry.agents.add<Mpc>("mpc", "A sampling planner in the world model, distilled to a network");
  registry.agents.add<Pid>("pid", "PID loops with feed-forward, tuned in the world model");
}

}  // namespace inlier
