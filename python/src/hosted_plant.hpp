#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "inlier/core/registry.hpp"

namespace inlier::python {

/// Any number of copies of a plant that Python runs, one to a lane.
struct HostedPlant {
  using Values = std::vector<float>;
  /// The name, the least and the greatest value of each column.
  using Ranges = std::vector<std::tuple<std::string, double, double>>;
  /// Returns the first observation.
  using Reset = std::function<Values(int lane, std::uint32_t seed)>;
  /// Returns the next observation, the reward, terminated and truncated.
  using Step = std::function<std::tuple<Values, float, bool, bool>(int lane, const Values& action)>;

  Ranges observations;
  Ranges actions;
  std::vector<bool> whole;  ///< For each action, whether it takes only whole numbers.
  Reset reset;
  Step step;
};

/// Takes the config's `env.id`, and its `env.kwargs` as JSON.
using OpenPlant = std::function<HostedPlant(const std::string& id, const std::string& kwargs)>;

/// The built-in kinds, and the environment "gymnasium".
Registry registry_with(OpenPlant open);

}  // namespace inlier::python
