#pragma once

#include <string>

#include "inlier/core/script.hpp"
#include "inlier/density/mixture.hpp"

namespace inlier {

/// Defines `NAME(self, points: Tensor) -> Tensor`: Mixture::log_density(), from [B, d] to
/// float64 [B]. Its tensors' names start with NAME.
Script log_density_script(const Mixture& mixture, const std::string& name);

/// The same for the mean of Mixture::condition(), from [B, d - 1].
Script conditional_mean_script(const Mixture& mixture, const std::string& name);

}  // namespace inlier
