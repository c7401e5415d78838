#include "model_families.hpp"

#include <algorithm>
#include <numbers>

#include "inlier/core/features.hpp"

namespace inlier::exports {
namespace {

using graph::Graph;
using graph::Value;

// Members' tensors are [members, rows, cols].
int extent(const Graph& graph, const std::string& tensor, int dimension) {
  return static_cast<int>(graph.weights().tensor(tensor).shape.at(dimension));
}

Value member_of(Graph& graph, const std::string& tensor, int member) {
  const int rows = extent(graph, tensor, 1);
  return graph.weight(tensor).middle_rows(member * rows, rows);
}

// `x` times the transpose of one member's matrix.
Value through(Value x, const std::string& tensor, int member) {
  return matmul(x, member_of(x.graph(), tensor, member).transposed());
}

Value sigmoid(Value x) { return 1.0 / (exp(x * -1.0) + 1.0); }

// memory: the output, and under it the cell.
Value lstm_step(Value encoded, Value memory, int member) {
  Graph& graph = encoded.graph();
  const Value joined = graph::beside({encoded, memory.row(0)});
  const Value gates = matmul(joined, member_of(graph, "lstm_weights", member)) +
                      member_of(graph, "lstm_bias", member);
  const auto gate = [&](int i) { return gates.middle_cols(i * memory.cols(), memory.cols()); };
  const Value cell = sigmoid(gate(1)) * memory.row(1) + sigmoid(gate(0)) * tanh(gate(2));
  return graph::stacked({sigmoid(gate(3)) * tanh(cell), cell});
}

// Whole turns are added to each angle, so that it never jumps.
Value unwrapped(Value rows) {
  const std::vector<double> turns = rows.graph().numbers("column_turn");
  const int steps = rows.rows() - 1;
  if (steps == 0 || std::ranges::max(turns) == 0) return rows;
  const Value changes = rows.middle_rows(1, steps) - rows.middle_rows(0, steps);
  const Value jumps = floor(changes / (2 * std::numbers::pi) + 0.5);
  std::vector<float> earlier(rows.rows() * steps);
  for (int row = 1; row <= steps; ++row) std::fill_n(&earlier[row * steps], row, 1);
  return rows - matmul(rows.graph().constant(earlier, rows.rows(), steps), jumps) * turns;
}

// The window is summed as differences from its newest row. Float32 would otherwise lose the changes
// of a plant that is sampled far faster than it moves.
Value narx_taps(Value rows) {
  constexpr int kCosine = 2;  // In Tap::Form.
  constexpr int kSine = 3;
  Graph& graph = rows.graph();
  const Value weights = graph.weight("tap_weights");
  const std::vector<double> by_row = graph.numbers("tap_weights");
  std::vector<float> by_column(rows.cols() * weights.cols());
  for (std::size_t i = 0; i < by_row.size(); ++i)
    by_column[i % by_column.size()] += static_cast<float>(by_row[i]);
  const Value newest = rows.row(rows.rows() - 1);
  const Value sums = matmul((rows - newest).flat(), weights) +
                     matmul(newest, graph.constant(by_column, rows.cols(), weights.cols()));
  const Value form = graph.weight("tap_form");
  const Value taps =
      where(equal(form, kCosine), cos(sums), where(equal(form, kSine), sin(sums), sums));
  return (taps - graph.weight("tap_centre")) * graph.weight("tap_scale");
}

// The network's units, and then the products of three taps. Either may be absent.
std::vector<Value> narx_hidden(Value taps, int member) {
  constexpr double kMostFactor = 6;  // As in NarxModel.
  Graph& graph = taps.graph();
  const int linear = extent(graph, "linear_weights", 2);
  const auto seen = [&] { return taps.middle_cols(linear, taps.cols() - linear); };
  std::vector<Value> hidden;
  if (extent(graph, "unit_weights", 1) > 0)
    hidden.push_back(tanh(through(seen(), "unit_weights", member)));
  if (const std::vector<int> places = graph.indices("products"); !places.empty()) {
    const Value factors = clamp(seen(), -kMostFactor, kMostFactor)
                              .columns(places)
                              .reshaped(static_cast<int>(places.size()) / 3, 3);
    hidden.push_back((factors.col(0) * factors.col(1) * factors.col(2)).flat());
  }
  return hidden;
}

Value mean_of(const std::vector<Value>& rows) {
  const auto count = static_cast<int>(rows.size());
  return matmul(rows.at(0).graph().filled(1, 1, count), stacked(rows)) / count;
}

}  // namespace

// An LSTM over the window, added to a linear model of it. One that never beat the linear model
// still has a head of zeros, and is left out.
void define_lstm(Value rows, Value row) {
  Graph& graph = rows.graph();
  const int members = extent(graph, "head_weights", 0);
  std::vector<int> trained;
  for (int k = 0; k < members; ++k) {
    const int head = member_of(graph, "head_weights", k).id();
    if (std::ranges::any_of(graph.nodes()[head].values, [](float weight) { return weight != 0; }))
      trained.push_back(k);
  }
  const Value memory = graph.input("memory", std::max(2 * static_cast<int>(trained.size()), 1),
                                   extent(graph, "head_weights", 2));
  const Value window = Encoder::describe(rows, "dynamics").flat();
  std::vector<Value> memories;
  std::vector<Value> changes;
  for (int k = 0; k < members; ++k) {
    Value head = member_of(graph, "head_bias", k);
    if (std::ranges::binary_search(trained, k)) {
      const Value own = memory.middle_rows(2 * static_cast<int>(memories.size()), 2);
      memories.push_back(lstm_step(Encoder::describe(row, "dynamics"), own, k));
      head = head + through(own.row(0), "head_weights", k);
    }
    changes.push_back(head * member_of(graph, "head_scale", k) +
                      through(window, "linear_weights", k) + member_of(graph, "linear_bias", k));
  }
  const Value newest = rows.block(rows.rows() - 1, 0, 1, changes.at(0).cols());
  graph.define("read", {row, memory}, {memories.empty() ? memory : stacked(memories)});
  graph.define("predict", {rows, memory},
               {wrapped(newest + mean_of(changes), graph.numbers("turn"))});
}

// It reads the whole window at once, and so keeps nothing in its memory.
void define_narx(Value rows, Value row) {
  Graph& graph = rows.graph();
  const Value window = unwrapped(rows);
  const Value taps = narx_taps(window);
  const Value linear = taps.middle_cols(0, extent(graph, "linear_weights", 2));
  const Value newest = window.block(rows.rows() - 1, 0, 1, extent(graph, "linear_weights", 1));
  std::vector<Value> changes;
  for (int k = 0; k < extent(graph, "linear_weights", 0); ++k) {
    Value change = through(linear, "linear_weights", k) * member_of(graph, "spread", k);
    if (const std::vector<Value> hidden = narx_hidden(taps, k); !hidden.empty())
      change = change + through(beside(hidden), "head_weights", k) * member_of(graph, "reach", k);
    changes.push_back(
        clamp(change, member_of(graph, "low", k) - newest, member_of(graph, "high", k) - newest));
  }
  std::vector<double> turns = graph.numbers("column_turn");
  turns.resize(newest.cols());
  const Value memory = graph.input("memory", 1, 1);
  graph.define("read", {row, memory}, {memory});
  graph.define("predict", {rows, memory}, {wrapped(newest + mean_of(changes), turns)});
}

}  // namespace inlier::exports
