#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "loop_plan.hpp"

namespace inlier::exports {

/// `counter` runs from 0 to `count` - 1. The counters are i, j and k.
struct Loop {
  const char* counter;
  int count;
};

/// How one language spells the parts of a loop. An expression is a number, a condition or an index.
/// Every expression that is asked for belongs to the next assignment().
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual std::string number(float value) = 0;
  /// An element-wise operation. Logical arguments and results are conditions.
  virtual std::string operation(graph::Op op, const std::array<std::string, 3>& args) = 0;
  virtual std::string as_condition(const std::string& number) = 0;
  virtual std::string as_number(const std::string& condition) = 0;
  /// A whole number as an index from 0 to `last`.
  virtual std::string as_index(const std::string& number, int last) = 0;
  virtual std::string remainder(const std::string& index, int divisor) = 0;

  /// An element of an input, or of a node that the plan stores.
  virtual std::string variable(int id, const std::string& index) = 0;
  virtual std::string constant(int id, const std::string& index) = 0;
  /// An element of a gather's indices.
  virtual std::string source(int id, const std::string& index) = 0;

  /// The first loop is the outermost.
  virtual std::string assignment(const std::vector<Loop>& loops, const std::string& target,
                                 const std::string& value) = 0;
};

/// Turns the nodes of a plan into loops. It borrows its arguments.
class LoopPrinter {
 public:
  LoopPrinter(const graph::Graph& graph, const LoopPlan& plan, Dialect& dialect)
      : nodes_(graph.nodes()), stored_(plan.stored), dialect_(dialect) {}

  /// Computes a node that the plan stores.
  std::string statement(int id);
  /// Copies any node of the plan into the array of this name.
  std::string copy(int id, const std::string& array);

 private:
  /// An element of a node: each part is an index.
  struct Place {
    std::string row;
    std::string col;
  };
  static Place counters(const graph::Node& node);
  static std::string number_of(const graph::Node& node, const Place& at);

  [[nodiscard]] bool is_folded(int id) const;
  std::string read(int id, const std::string& index);
  std::string value(int id, const Place& at);
  std::string condition(int id, const Place& at);
  std::string expression(int id, const Place& at);
  std::string computed(int id, const Place& at);
  std::string copy_to(int id, const std::function<std::string(const std::string&)>& element);
  std::string reduction(int id);

  const std::vector<graph::Node>& nodes_;
  const std::vector<bool>& stored_;
  Dialect& dialect_;
};

/// The sum of some indices, without those that are "0".
std::string added(std::vector<std::string> terms);

}  // namespace inlier::exports
