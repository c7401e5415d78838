#include "inlier/density/register.hpp"

namespace inlier {

void register_densities(Registry& /*registry*/) {}

}  // namespace inlier
