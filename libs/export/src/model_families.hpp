#pragma once

#include "inlier/core/graph.hpp"

// Each defines `read` and `predict` of model_graph() for one family of world models, in a graph
// that holds the tensors of its dynamics.safetensors as weights.
namespace inlier::exports {

void define_lstm(graph::Value rows, graph::Value row);
void define_narx(graph::Value rows, graph::Value row);

}  // namespace inlier::exports
