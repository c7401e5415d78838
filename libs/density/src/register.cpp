#include "inlier/density/register.hpp"

#include "inlier/density/gmm_density.hpp"

namespace inlier {

void register_densities(Registry& registry) {
  registry.densities.add<GmmDensity>("gmm", "A Gaussian mixture, fitted by EM");
}

}  // namespace inlier
