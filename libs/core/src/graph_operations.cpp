// The functions that add nodes to a graph.
#include <algorithm>
#include <limits>

#include "inlier/core/error.hpp"
#include "inlier/core/graph.hpp"

namespace inlier::graph {
namespace {

Value view(Value x, int rows, int cols, std::vector<int> layout) {
  return x.graph().add({Op::view, rows, cols, {x.id()}, std::move(layout)});
}

Value concat(const std::vector<Value>& parts, int rows, int cols) {
  if (parts.size() == 1) return parts.front().reshaped(rows, cols);
  Node node{Op::concat, rows, cols};
  for (const Value part : parts) node.args.push_back(part.id());
  return parts.front().graph().add(std::move(node));
}

}  // namespace

int Value::rows() const { return graph_->nodes()[id_].rows; }
int Value::cols() const { return graph_->nodes()[id_].cols; }

Value Value::block(int row, int col, int rows, int cols) const {
  if (row < 0 || col < 0 || row + rows > this->rows() || col + cols > this->cols()) {
    throw Error("a value of [{}, {}] has no block of [{}, {}] at ({}, {})", this->rows(),
                this->cols(), rows, cols, row, col);
  }
  return view(*this, rows, cols, {row * this->cols() + col, this->cols(), 1});
}

Value Value::columns(std::span<const int> which) const {
  const auto count = static_cast<int>(which.size());
  bool in_a_run = count > 0;
  for (int i = 0; i < count; ++i) {
    if (which[i] < 0 || which[i] >= cols())
      throw Error("a value of {} columns has no column {}", cols(), which[i]);
    in_a_run = in_a_run && which[i] == which[0] + i;
  }
  if (in_a_run) return middle_cols(which[0], count);
  Node node{Op::gather, rows(), count, {id_}};
  for (int r = 0; r < rows(); ++r) {
    for (const int c : which) node.indices.push_back(r * cols() + c);
  }
  return graph_->add(std::move(node));
}

Value Value::reshaped(int rows, int cols) const {
  if (rows * cols != this->rows() * this->cols())
    throw Error("[{}, {}] cannot become [{}, {}]", this->rows(), this->cols(), rows, cols);
  return view(*this, rows, cols, {0, cols, 1});
}

Value Value::transposed() const { return view(*this, cols(), rows(), {0, 1, cols()}); }

Value Operand::in(Graph& graph) const {
  if (graph_ == nullptr) return graph.constant(numbers_, 1, static_cast<int>(numbers_.size()));
  if (graph_ != &graph) throw Error("an operation has arguments from two graphs");
  return {graph, id_};
}

Value elementwise(Op op, std::initializer_list<Operand> arguments) {
  const auto* const owned = std::ranges::find_if(arguments, &Operand::graph);
  if (owned == arguments.end()) throw Error("an operation of a graph needs a Value");
  Graph& graph = *owned->graph();
  Node node{op};
  for (const Operand& argument : arguments) {
    const Value value = argument.in(graph);
    node.rows = std::max(node.rows, value.rows());
    node.cols = std::max(node.cols, value.cols());
    node.args.push_back(value.id());
  }
  return graph.add(std::move(node));
}

Value operator+(const Operand& a, const Operand& b) { return elementwise(Op::add, {a, b}); }
Value operator-(const Operand& a, const Operand& b) { return elementwise(Op::sub, {a, b}); }
Value operator*(const Operand& a, const Operand& b) { return elementwise(Op::mul, {a, b}); }
Value operator/(const Operand& a, const Operand& b) { return elementwise(Op::div, {a, b}); }
Value operator<(const Operand& a, const Operand& b) { return elementwise(Op::less, {a, b}); }
Value operator<=(const Operand& a, const Operand& b) { return elementwise(Op::less_equal, {a, b}); }
Value operator>(const Operand& a, const Operand& b) { return b < a; }
Value operator>=(const Operand& a, const Operand& b) { return b <= a; }
Value operator&&(const Operand& a, const Operand& b) {
  return elementwise(Op::logical_and, {a, b});
}
Value operator||(const Operand& a, const Operand& b) { return elementwise(Op::logical_or, {a, b}); }
Value equal(const Operand& a, const Operand& b) { return elementwise(Op::equal, {a, b}); }
Value min(const Operand& a, const Operand& b) { return elementwise(Op::min, {a, b}); }
Value max(const Operand& a, const Operand& b) { return elementwise(Op::max, {a, b}); }

Value clamp(const Operand& x, const Operand& low, const Operand& high) {
  return min(max(x, low), high);
}

Value where(const Operand& condition, const Operand& then, const Operand& otherwise) {
  return elementwise(Op::where, {condition, then, otherwise});
}

Value is_finite(Value x) { return abs(x) <= std::numeric_limits<float>::max(); }

Value wrapped(Value x, const std::vector<double>& periods) {
  if (std::ranges::max(periods) == 0) return x;
  std::vector<double> frequencies;
  frequencies.reserve(periods.size());
  for (const double period : periods) frequencies.push_back(period > 0 ? 1 / period : 0);
  return x - floor(x * frequencies + 0.5) * periods;
}

Value matmul(Value a, Value b) {
  return a.graph().add({Op::matmul, a.rows(), b.cols(), {a.id(), b.id()}});
}

Value row_sum(Value x) {
  return x.cols() == 1 ? x : x.graph().add({Op::row_sum, x.rows(), 1, {x.id()}});
}

Value row_max(Value x) {
  return x.cols() == 1 ? x : x.graph().add({Op::row_max, x.rows(), 1, {x.id()}});
}

Value sum(Value x) { return row_sum(x.flat()); }
Value all(Value x) { return !sum(!x); }
Value any(Value x) { return (is_logical(x.graph().nodes()[x.id()].op) ? sum(x) : sum(!!x)) > 0.0; }

Value log_sum_exp(Value x) {
  // Finite, so that terms which are all minus infinity give that, and not a NaN.
  const Value peak = max(row_max(x.flat()), std::numeric_limits<float>::lowest());
  const Value total = sum(exp(x - peak));
  return peak + log(total);
}

Value stacked(const std::vector<Value>& parts) {
  int rows = 0;
  for (const Value part : parts) {
    if (part.cols() != parts.front().cols()) throw Error("stacked values must be equally wide");
    rows += part.rows();
  }
  return concat(parts, rows, parts.at(0).cols());
}

Value beside(const std::vector<Value>& parts) {
  const int rows = parts.at(0).rows();
  int cols = 0;
  for (const Value part : parts) {
    if (part.rows() != rows) throw Error("values side by side must be equally high");
    cols += part.cols();
  }
  if (rows == 1) return concat(parts, 1, cols);
  std::vector<Value> columns;
  columns.reserve(parts.size());
  for (const Value part : parts) columns.push_back(part.transposed());
  return concat(columns, cols, rows).transposed();
}

Value lookup(Value table, Value places) {
  return table.graph().add({Op::lookup, places.rows(), places.cols(), {table.id(), places.id()}});
}

}  // namespace inlier::graph
