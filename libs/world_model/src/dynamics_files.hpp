#pragma once

#include <map>
#include <string>

#include "inlier/core/archive.hpp"
#include "inlier/core/spec.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

/// The bytes of dynamics.pt and dynamics.safetensors, by name. `body` is the TorchScript that ends
/// `forward`. It finds the window as `rows` [B, window, spec.width()], and `data` on `self`.
std::map<std::string, std::string> dynamics_files(const Spec& spec, int window,
                                                  const std::string& body, Archive data);

using NamedMatrices = std::map<std::string, kernels::View>;
kernels::View as_row(Vector& values);
NamedMatrices linear_matrices(LinearModel& model);

/// The same for the mean of members that each add to a linear model. Their matrices are stacked
/// along a leading dimension. `correction` is the TorchScript that sets `change` [members, B, n]
/// from `encoded` [B, window, Encoder::size()].
std::map<std::string, std::string> corrected_linear_files(const Spec& spec,
                                                          const LinearModel& shape,
                                                          std::span<const NamedMatrices> members,
                                                          const std::string& correction);

}  // namespace inlier
