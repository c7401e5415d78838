// The graph itself: its nodes, their checks and its functions.
#include "inlier/core/graph.hpp"

#include <algorithm>
#include <climits>

#include "inlier/core/error.hpp"
#include "inlier/core/rng.hpp"

namespace inlier::graph {
namespace {

constexpr std::int64_t kMostElements = 1 << 28;

int arity(Op op) {
  if (op <= Op::constant) return 0;
  if (op == Op::where) return 3;
  return (op >= Op::add && op <= Op::matmul) || op == Op::lookup ? 2 : 1;
}

bool reads_within(const Node& node, const Node& source) {
  if (node.op == Op::gather) {
    return std::ssize(node.indices) == node.size() &&
           std::ranges::all_of(node.indices, [&](int i) { return i >= 0 && i < source.size(); });
  }
  if (node.indices.size() != 3 || std::ranges::min(node.indices) < 0) return false;
  return node.indices[0] + (node.rows - 1LL) * node.indices[1] +
             (node.cols - 1LL) * node.indices[2] <
         source.size();
}

// A stored graph passes here too, so that nothing in a file makes the evaluator read out of bounds.
bool is_sound(const Node& node, const std::vector<Node>& earlier) {
  if (node.rows < 1 || node.cols < 1 || 1LL * node.rows * node.cols > kMostElements) return false;
  if (node.op != Op::concat && std::ssize(node.args) != arity(node.op)) return false;
  std::int64_t elements = 0;
  int rows = 1;
  int cols = 1;
  for (const int id : node.args) {
    if (id < 0 || id >= std::ssize(earlier)) return false;
    const Node& arg = earlier[id];
    elements += arg.size();
    rows = std::max(rows, arg.rows);
    cols = std::max(cols, arg.cols);
    const bool spreads =
        (arg.rows == 1 || arg.rows == node.rows) && (arg.cols == 1 || arg.cols == node.cols);
    if (is_elementwise(node.op) && !spreads) return false;
  }
  const auto arg = [&](int i) -> const Node& { return earlier[node.args[i]]; };
  switch (node.op) {
    case Op::input:
      return true;
    case Op::constant:
      return std::ssize(node.values) == node.size();
    case Op::matmul:
      return arg(0).cols == arg(1).rows && node.rows == arg(0).rows && node.cols == arg(1).cols;
    case Op::row_sum:
    case Op::row_max:
      return node.rows == arg(0).rows && node.cols == 1;
    case Op::view:
    case Op::gather:
      return reads_within(node, arg(0));
    case Op::concat:
      return elements == node.size();
    case Op::lookup:
      return arg(0).op == Op::constant && node.rows == arg(1).rows && node.cols == arg(1).cols;
    case Op::foreign:
      return node.foreign != nullptr;
    default:
      return rows == node.rows && cols == node.cols;
  }
}

template <class T>
std::uint64_t hashed(const std::vector<T>& values, std::uint64_t seed) {
  return fingerprint({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)},
                     seed);
}

template <class T>
std::vector<double> widened(const Tensor& tensor) {
  const std::vector<T> values = tensor.values<T>();
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<int> Node::sources() const {
  if (op == Op::gather) return indices;
  std::vector<int> all;
  all.reserve(size());
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < cols; ++c) all.push_back(indices[0] + r * indices[1] + c * indices[2]);
  }
  return all;
}

bool Node::is_alias() const {
  return op == Op::view && (rows == 1 || indices[1] == cols) && (cols == 1 || indices[2] == 1);
}

Value Graph::add(Node node) {
  if (!is_sound(node, nodes_)) {
    std::string shapes;
    for (const int id : node.args) {
      if (id >= 0 && id < std::ssize(nodes_))
        shapes += fmt::format(" [{}, {}]", nodes_[id].rows, nodes_[id].cols);
    }
    throw Error("an operation of a graph cannot give [{}, {}] from the shapes{}", node.rows,
                node.cols, shapes);
  }
  if (node.op == Op::view || node.op == Op::gather) {
    const Node& source = nodes_[node.args[0]];
    if (node.is_alias() && node.rows == source.rows && node.cols == source.cols)
      return {*this, node.args[0]};
    if (source.op == Op::constant) {
      std::vector<float> values;
      for (const int i : node.sources()) values.push_back(source.values[i]);
      return constant(std::move(values), node.rows, node.cols);
    }
  }
  const std::uint64_t key =
      hashed(node.values, hashed(node.indices, hashed(node.args, static_cast<int>(node.op))));
  for (auto [twin, end] = by_contents_.equal_range(key); twin != end; ++twin) {
    if (nodes_[twin->second] == node) return {*this, twin->second};
  }
  const auto id = static_cast<int>(nodes_.size());
  by_contents_.emplace(key, id);
  nodes_.push_back(std::move(node));
  return {*this, id};
}

Value Graph::input(const std::string& name, int rows, int cols) {
  return add({.op = Op::input, .rows = rows, .cols = cols, .name = name});
}

Value Graph::constant(std::vector<float> values, int rows, int cols) {
  return add({.op = Op::constant, .rows = rows, .cols = cols, .values = std::move(values)});
}

Value Graph::constant(const Matrix& values) {
  return constant({values.data(), values.data() + values.size()}, static_cast<int>(values.rows()),
                  static_cast<int>(values.cols()));
}

Value Graph::filled(float value, int rows, int cols) {
  return constant(std::vector(static_cast<std::size_t>(rows) * cols, value), rows, cols);
}

void Graph::add_weights(const Archive& more) {
  for (const auto& [name, tensor] : more.tensors) {
    if (weights_.tensors.emplace(name, tensor).first->second != tensor)
      throw Error("two parts of one graph both name a tensor '{}'", name);
  }
}

std::vector<double> Graph::numbers(const std::string& name) const {
  const Tensor& tensor = weights_.tensor(name);
  if (tensor.type == "F32") return widened<float>(tensor);
  if (tensor.type == "F64") return widened<double>(tensor);
  if (tensor.type == "I32") return widened<std::int32_t>(tensor);
  return tensor.type == "I64" ? widened<std::int64_t>(tensor) : widened<std::uint8_t>(tensor);
}

std::vector<int> Graph::indices(const std::string& name) const {
  std::vector<int> whole;
  for (const double value : numbers(name))
    whole.push_back(value >= 0 && value <= INT_MAX ? static_cast<int>(value) : -1);
  return whole;
}

Value Graph::weight(const std::string& name) {
  const std::vector<double> values = numbers(name);
  const std::vector<std::int64_t>& shape = weights_.tensor(name).shape;
  const auto cols = static_cast<int>(std::max<std::int64_t>(shape.empty() ? 1 : shape.back(), 1));
  return add({.op = Op::constant,
              .rows = static_cast<int>(values.size()) / cols,
              .cols = cols,
              .values = {values.begin(), values.end()},
              .name = name});
}

void Graph::define(const std::string& name, const std::vector<Value>& inputs,
                   const std::vector<Value>& outputs) {
  Function function;
  for (const Value input : inputs) function.inputs.push_back(input.id());
  for (const Value output : outputs) function.outputs.push_back(output.id());
  bool closed =
      std::ranges::all_of(function.inputs, [&](int id) { return nodes_[id].op == Op::input; });
  for (const int id : needed_for(function.outputs))
    closed = closed && (nodes_[id].op != Op::input || std::ranges::count(function.inputs, id) > 0);
  if (!closed) throw Error("the graph's function '{}' reads other inputs than its own", name);
  functions_[name] = std::move(function);
}

const Function& Graph::function(const std::string& name) const {
  if (!defines(name)) throw Error("the graph has no function '{}'", name);
  return functions_.at(name);
}

std::vector<int> Graph::needed_for(std::span<const int> outputs) const {
  std::vector<bool> needed(nodes_.size());
  for (const int id : outputs) needed[id] = true;
  std::vector<int> order;
  for (auto id = static_cast<int>(nodes_.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    order.push_back(id);
    for (const int arg : nodes_[id].args) needed[arg] = true;
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<Value> Graph::call(const Graph& other, const std::string& name,
                               const std::vector<Value>& arguments) {
  const Function& called = other.function(name);
  add_weights(other.weights_);
  std::vector<int> ours(other.nodes_.size());
  for (std::size_t i = 0; i < called.inputs.size(); ++i) {
    const Node& input = other.nodes_[called.inputs[i]];
    const Value given = arguments.at(i);
    if (given.rows() != input.rows || given.cols() != input.cols) {
      throw Error("the graph's function '{}' takes [{}, {}], and was given [{}, {}]", name,
                  input.rows, input.cols, given.rows(), given.cols());
    }
    ours[called.inputs[i]] = given.id();
  }
  for (const int id : other.needed_for(called.outputs)) {
    Node node = other.nodes_[id];
    if (node.op == Op::input) continue;
    for (int& arg : node.args) arg = ours[arg];
    ours[id] = add(std::move(node)).id();
  }
  std::vector<Value> outputs;
  outputs.reserve(called.outputs.size());
  for (const int id : called.outputs) outputs.emplace_back(*this, ours[id]);
  return outputs;
}

bool Graph::is_portable() const { return std::ranges::count(nodes_, Op::foreign, &Node::op) == 0; }

}  // namespace inlier::graph
