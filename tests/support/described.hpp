#pragma once

#include <algorithm>
#include <functional>

#include "inlier/controller/evaluator.hpp"

namespace inlier {

using Describe = std::function<graph::Value(graph::Value)>;

/// A graph whose function `f` is `describe`, of one row.
inline graph::Graph described(const Describe& describe, int columns) {
  graph::Graph graph;
  const graph::Value row = graph.input("row", 1, columns);
  graph.define("f", {row}, {describe(row)});
  return graph;
}

/// The first element of its answer to each of `rows`.
inline std::vector<float> answers_of(const Describe& describe, const Matrix& rows) {
  const graph::Graph graph = described(describe, static_cast<int>(rows.cols()));
  graph::Evaluator evaluator(graph, "f");
  std::vector<float> answers;
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    std::ranges::copy(row_span(rows, i), evaluator.input(0).begin());
    evaluator.run();
    answers.push_back(evaluator.output(0)[0]);
  }
  return answers;
}

}  // namespace inlier
