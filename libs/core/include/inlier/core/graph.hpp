#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "inlier/core/checkpoint.hpp"

/// How a policy, a density or a safeguard describes itself: as operations on small float32
/// matrices, for one plant. One evaluator runs a graph, and each export target prints it.
namespace inlier::graph {

/// Truth is 1 and falsehood 0; as an argument, any other number is true as well.
enum class Op : std::uint8_t {
  input,
  constant,
  // Element by element. A dimension of 1 is repeated to match the other arguments.
  abs,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  floor,
  square,
  logical_not,
  add,
  sub,
  mul,
  div,
  min,  ///< Like max, it is not a number if either argument is not.
  max,
  less,
  less_equal,
  equal,
  logical_and,
  logical_or,
  where,
  // The rest.
  matmul,
  row_sum,
  row_max,
  view,    ///< Element (r, c) is number `indices[0] + r indices[1] + c indices[2]` of the argument.
  gather,  ///< Element i is number `indices[i]` of the argument.
  concat,  ///< The arguments' elements, end to end.
  lookup,  ///< The elements of a constant at computed places, which are clamped to its size.
  foreign,  ///< A call that no target can print.
};

constexpr bool is_elementwise(Op op) { return op >= Op::abs && op <= Op::where; }
/// Whether its result is always 0 or 1.
constexpr bool is_logical(Op op) {
  return op == Op::logical_not || (op >= Op::less && op <= Op::logical_or);
}

using Foreign = std::function<void(std::span<const float> in, std::span<float> out)>;

/// One operation, and the shape of its result. Elements are numbered row by row.
struct Node {
  Op op = Op::input;
  int rows = 1;
  int cols = 1;
  std::vector<int> args;  ///< Earlier nodes.
  std::vector<int> indices;
  std::vector<float> values;  ///< A constant's.
  std::string name;           ///< An input's, or that of a constant in Graph::weights.
  std::shared_ptr<const Foreign> foreign;

  [[nodiscard]] int size() const { return rows * cols; }
  /// For a view or a gather: the argument's element that each of its own is.
  [[nodiscard]] std::vector<int> sources() const;
  /// Whether it is a view of consecutive elements, and so needs no copy.
  [[nodiscard]] bool is_alias() const;
  bool operator==(const Node&) const = default;
};

class Graph;

/// A node of a graph that is being built. It is valid while that graph stays where it is.
class Value {
 public:
  Value(Graph& graph, int id) : graph_(&graph), id_(id) {}

  [[nodiscard]] Graph& graph() const { return *graph_; }
  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] int rows() const;
  [[nodiscard]] int cols() const;

  [[nodiscard]] Value block(int row, int col, int rows, int cols) const;
  [[nodiscard]] Value row(int index) const { return block(index, 0, 1, cols()); }
  [[nodiscard]] Value col(int index) const { return block(0, index, rows(), 1); }
  [[nodiscard]] Value middle_rows(int first, int count) const {
    return block(first, 0, count, cols());
  }
  [[nodiscard]] Value middle_cols(int first, int count) const {
    return block(0, first, rows(), count);
  }
  /// These columns, in this order.
  [[nodiscard]] Value columns(std::span<const int> which) const;
  [[nodiscard]] Value reshaped(int rows, int cols) const;
  [[nodiscard]] Value flat() const { return reshaped(1, rows() * cols()); }
  [[nodiscard]] Value transposed() const;

 private:
  Graph* graph_;
  int id_;
};

/// A way into a graph: its inputs, and the nodes that it answers with.
struct Function {
  std::vector<int> inputs;
  std::vector<int> outputs;
  bool operator==(const Function&) const = default;
};

class Graph {
 public:
  /// Two inputs of one name and shape are the same node.
  Value input(const std::string& name, int rows, int cols);
  Value constant(std::vector<float> values, int rows, int cols);
  Value constant(const Matrix& values);
  Value filled(float value, int rows, int cols);

  /// Adds tensors that an export keeps under their own names. Throws Error for a name that holds
  /// something else already.
  void add_weights(const Archive& more);
  [[nodiscard]] const Archive& weights() const { return weights_; }
  /// One of those as a constant, whose columns are its last dimension.
  Value weight(const std::string& name);
  /// One of those as numbers, whatever its type.
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const;
  [[nodiscard]] std::vector<int> indices(const std::string& name) const;

  /// Checks the node, and adds it unless the same one is there. Throws Error for a wrong shape.
  Value add(Node node);

  void define(const std::string& name, const std::vector<Value>& inputs,
              const std::vector<Value>& outputs);
  /// Copies a function of another graph into this one, and returns its outputs.
  std::vector<Value> call(const Graph& other, const std::string& name,
                          const std::vector<Value>& arguments);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] bool defines(const std::string& name) const { return functions_.contains(name); }
  [[nodiscard]] const Function& function(const std::string& name) const;
  /// The nodes that `outputs` depend on, in an order in which they can be computed.
  [[nodiscard]] std::vector<int> needed_for(std::span<const int> outputs) const;
  /// Whether it has no foreign node, and so can be stored and printed.
  [[nodiscard]] bool is_portable() const;

  /// The weights, further tensors named `graph_N`, and the text `graph`.
  [[nodiscard]] Archive to_archive() const;
  /// Throws Error if the archive holds no sound graph.
  static Graph from_archive(const Archive& archive);
  void checkpoint(Checkpoint& keep);

  bool operator==(const Graph& other) const {
    return nodes_ == other.nodes_ && functions_ == other.functions_;
  }

 private:
  std::vector<Node> nodes_;
  std::unordered_multimap<std::uint64_t, int> by_contents_;
  std::map<std::string, Function> functions_;
  Archive weights_;
};

/// An argument of an operation: a Value, a number, or a row of numbers. At least one is a Value.
class Operand {
 public:
  Operand(Value value) : graph_(&value.graph()), id_(value.id()) {}
  Operand(double number) : numbers_{static_cast<float>(number)} {}
  Operand(std::vector<float> row) : numbers_(std::move(row)) {}
  Operand(const std::vector<double>& row) : numbers_(row.begin(), row.end()) {}

  [[nodiscard]] Graph* graph() const { return graph_; }
  [[nodiscard]] Value in(Graph& graph) const;

 private:
  Graph* graph_ = nullptr;
  int id_ = 0;
  std::vector<float> numbers_;
};

Value elementwise(Op op, std::initializer_list<Operand> arguments);

inline Value abs(Value x) { return elementwise(Op::abs, {x}); }
inline Value sqrt(Value x) { return elementwise(Op::sqrt, {x}); }
inline Value exp(Value x) { return elementwise(Op::exp, {x}); }
inline Value log(Value x) { return elementwise(Op::log, {x}); }
inline Value sin(Value x) { return elementwise(Op::sin, {x}); }
inline Value cos(Value x) { return elementwise(Op::cos, {x}); }
inline Value tanh(Value x) { return elementwise(Op::tanh, {x}); }
inline Value floor(Value x) { return elementwise(Op::floor, {x}); }
inline Value square(Value x) { return elementwise(Op::square, {x}); }
inline Value operator!(Value x) { return elementwise(Op::logical_not, {x}); }

Value operator+(const Operand& a, const Operand& b);
Value operator-(const Operand& a, const Operand& b);
Value operator*(const Operand& a, const Operand& b);
Value operator/(const Operand& a, const Operand& b);
Value operator<(const Operand& a, const Operand& b);
Value operator<=(const Operand& a, const Operand& b);
Value operator>(const Operand& a, const Operand& b);
Value operator>=(const Operand& a, const Operand& b);
Value operator&&(const Operand& a, const Operand& b);
Value operator||(const Operand& a, const Operand& b);
Value equal(const Operand& a, const Operand& b);
Value min(const Operand& a, const Operand& b);
Value max(const Operand& a, const Operand& b);
Value clamp(const Operand& x, const Operand& low, const Operand& high);
Value where(const Operand& condition, const Operand& then, const Operand& otherwise);
Value is_finite(Value x);
/// Each column brought within half of its period of 0. A period of 0 leaves it alone.
Value wrapped(Value x, const std::vector<double>& periods);

Value matmul(Value a, Value b);
/// [rows, 1]
Value row_sum(Value x);
Value row_max(Value x);
/// [1, 1]: over every element.
Value sum(Value x);
Value any(Value x);
Value all(Value x);
Value log_sum_exp(Value x);

/// Values of equal width, one under another.
Value stacked(const std::vector<Value>& parts);
/// Values of equal height, side by side.
Value beside(const std::vector<Value>& parts);
/// It has the shape of `places`, which are whole numbers.
Value lookup(Value table, Value places);

}  // namespace inlier::graph
