#include "inlier/pipeline/builtins.hpp"

#include "inlier/agents/register.hpp"
#include "inlier/density/register.hpp"
#include "inlier/envs/register.hpp"

namespace inlier {

Registry builtins() {
  Registry registry;
  register_agents(registry);
  register_densities(registry);
  register_environments(registry);
  return registry;
}

}  // namespace inlier
