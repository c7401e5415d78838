#pragma once

#include <string>

#include "inlier/controller/controller.hpp"

/// The bytes of FMUs for FMI 2.0 co-simulation, each with its C sources and a binary for this
/// system. They run the C compiler that CC names, or else cc, and throw InputError without one.
namespace inlier::exports {

std::string controller_fmu(const Controller& controller, const std::string& name = "inlier");

/// `model` is as model_graph() gives it for `controller`.
std::string model_fmu(const graph::Graph& model, const Controller& controller,
                      const std::string& name = "inlier");

}  // namespace inlier::exports
