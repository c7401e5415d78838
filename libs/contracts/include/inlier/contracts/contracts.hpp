#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/registry.hpp"

namespace inlier {

/// One thing that a job relies on a registered kind to do. It is tried with the default keys.
struct Contract {
  std::string section;  ///< "agent", "env" or "density".
  std::string kind;
  std::string claim;
  std::function<void()> check;  ///< Throws where the claim is false.

  /// Runs the check, and says what is wrong, if anything is.
  [[nodiscard]] std::optional<std::string> breach() const;
};

/// The contracts of every kind in `registry`. Listing them runs none.
std::vector<Contract> contracts_of(const Registry& registry);

}  // namespace inlier
