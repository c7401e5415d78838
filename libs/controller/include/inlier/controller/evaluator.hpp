#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inlier/core/graph.hpp"

namespace inlier::graph {

/// Runs one function of a graph, with no allocation. One thread uses it at a time.
class Evaluator {
 public:
  /// `graph` outlives it. Only the first `outputs` of the function are computed, if that is given.
  Evaluator(const Graph& graph, const std::string& function, int outputs = -1);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  /// Where to write an input before run(). It keeps its values.
  [[nodiscard]] std::span<float> input(int index) { return inputs_[index]; }
  void run();
  /// Valid until an input is written.
  [[nodiscard]] std::span<const float> output(int index) const { return outputs_[index]; }

 private:
  struct Step;
  std::vector<float> memory_;
  std::vector<Step> steps_;
  std::vector<std::span<float>> inputs_;
  std::vector<std::span<const float>> outputs_;
};

}  // namespace inlier::graph
