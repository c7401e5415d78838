#pragma once

#include <memory>
#include <string>

#include "inlier/controller/controller.hpp"

/// CSV files with the evaluator's answers, against which users check a port.
/// docs/guides/exports.md gives their columns. The same arguments give the same text.
namespace inlier::exports {

/// Short cases that each start from a reset, and in which the policy acts only a few steps in a
/// row. Readings that do not answer its actions would otherwise let rounding grow without bound.
std::string controller_vectors(const std::shared_ptr<const Controller>& controller);

/// A run of a model_graph() from its default start, with a step in each input in turn.
std::string model_vectors(const graph::Graph& model, const Controller& controller);

}  // namespace inlier::exports
