#pragma once

#include "inlier/core/registry.hpp"
#include "inlier/envs/plant.hpp"

namespace inlier {

/// Adds a Plant that has `Options` and a constructor from them.
template <class PlantClass>
void add_plant(Registry& registry, const std::string& name, const std::string& summary) {
  using Options = typename PlantClass::Options;
  registry.environments.add<Options>(name, summary, [](const Options& options, int lanes) {
    return simulate(std::make_shared<PlantClass>(options), lanes);
  });
}

/// Adds the built-in environments.
void register_environments(Registry& registry);

}  // namespace inlier
