#include "inlier/agents/register.hpp"

namespace inlier {

void register_agents(Registry& /*registry*/) {}

}  // namespace inlier
