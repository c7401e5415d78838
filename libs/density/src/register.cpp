#include "inlier/density/register.hpp"

#include "inlier/density/gmm_density.hpp"
#include "inlier/density/kde.hpp"

namespace inlier {

void register_densities(Registry& registry) {
  registry.densities.add<Kde>("kde", "A Gaussian kernel density estimate");
  registry.densities.add<GmmDensity>("gmm", "A Gaussian mixture, fitted by EM");
}

}  // namespace inlier
