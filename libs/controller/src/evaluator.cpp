#include "inlier/controller/evaluator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "inlier/kernels/products.hpp"

namespace inlier::graph {
namespace {

// An argument, with the strides that spread it over the result.
struct Argument {
  const float* data = nullptr;
  int rows = 0;
  int cols = 0;
  int row_stride = 0;
  int col_stride = 0;
};

struct Work {
  const Node* node = nullptr;
  float* out = nullptr;
  int rows = 0;
  int cols = 0;
  std::vector<Argument> args;
  std::vector<std::shared_ptr<const std::vector<float>>> spread_constants;
};
using Kernel = void (*)(const Work&);

// With no branch, so that they become vector instructions.
float larger(float a, float b) {
  const float plain = a > b ? a : b;
  return std::isnan(a) ? a : plain;
}
float smaller(float a, float b) {
  const float plain = a < b ? a : b;
  return std::isnan(a) ? a : plain;
}
float truth(bool holds) { return holds ? 1.0F : 0.0F; }

template <Op Which>
float apply(float a, [[maybe_unused]] float b, [[maybe_unused]] float c) {
  if constexpr (Which == Op::abs) return std::abs(a);
  if constexpr (Which == Op::sqrt) return std::sqrt(a);
  if constexpr (Which == Op::exp) return std::exp(a);
  if constexpr (Which == Op::log) return std::log(a);
  if constexpr (Which == Op::sin) return std::sin(a);
  if constexpr (Which == Op::cos) return std::cos(a);
  if constexpr (Which == Op::tanh) return std::tanh(a);
  if constexpr (Which == Op::floor) return std::floor(a);
  if constexpr (Which == Op::square) return a * a;
  if constexpr (Which == Op::logical_not) return truth(a == 0);
  if constexpr (Which == Op::add) return a + b;
  if constexpr (Which == Op::sub) return a - b;
  if constexpr (Which == Op::mul) return a * b;
  if constexpr (Which == Op::div) return a / b;
  if constexpr (Which == Op::min) return smaller(a, b);
  if constexpr (Which == Op::max) return larger(a, b);
  if constexpr (Which == Op::less) return truth(a < b);
  if constexpr (Which == Op::less_equal) return truth(a <= b);
  if constexpr (Which == Op::equal) return truth(a == b);
  if constexpr (Which == Op::logical_and) return truth(a != 0 && b != 0);
  if constexpr (Which == Op::logical_or) return truth(a != 0 || b != 0);
  if constexpr (Which == Op::where) return a != 0 ? b : c;
}

// The last argument stands in for any that the operation lacks.
template <Op Which>
void each_element(const Work& work) {
  constexpr int kSecond = Which >= Op::add ? 1 : 0;
  constexpr int kThird = Which == Op::where ? 2 : kSecond;
  const Argument a = work.args[0];
  const Argument b = work.args[kSecond];
  const Argument c = work.args[kThird];
  const int cols = work.cols;
  for (int r = 0; r < work.rows; ++r) {
    float* __restrict out = work.out + r * cols;
    const float* x = a.data + r * a.row_stride;
    const float* y = b.data + r * b.row_stride;
    const float* z = c.data + r * c.row_stride;
    // Blocks of a fixed length become vector instructions.
    constexpr int kBlock = 8;
    int i = 0;
    if (kThird == kSecond && a.col_stride == 1 && b.col_stride == 1) {
      for (; i + kBlock <= cols; i += kBlock) {
        for (int k = 0; k < kBlock; ++k) out[i + k] = apply<Which>(x[i + k], y[i + k], 0);
      }
    } else if (kThird == kSecond && a.col_stride == 1) {
      for (const float same = *y; i + kBlock <= cols; i += kBlock) {
        for (int k = 0; k < kBlock; ++k) out[i + k] = apply<Which>(x[i + k], same, 0);
      }
    }
    for (; i < cols; ++i)
      out[i] = apply<Which>(x[i * a.col_stride], y[i * b.col_stride], z[i * c.col_stride]);
  }
}

template <int... Offsets>
constexpr auto elementwise_kernels(std::integer_sequence<int, Offsets...> /*unused*/) {
  return std::array<Kernel, sizeof...(Offsets)>{
      each_element<static_cast<Op>(static_cast<int>(Op::abs) + Offsets)>...};
}

kernels::ConstView view_of(const Argument& argument) {
  return {argument.data, argument.rows, argument.cols, argument.cols};
}

void multiply(const Work& work) {
  const kernels::View out{work.out, work.rows, work.cols, work.cols};
  const Argument& b = work.args[1];
  if (b.cols > 1) return kernels::multiply(view_of(work.args[0]), view_of(b), out);
  kernels::dots(view_of(work.args[0]), {b.data, 1, b.rows, b.rows}, nullptr, out);
}

template <Op Fold>
void fold_rows(const Work& work) {
  const Argument& x = work.args[0];
  for (int r = 0; r < x.rows; ++r) {
    const float* row = x.data + r * x.cols;
    float result = row[0];
    for (int c = 1; c < x.cols; ++c) result = apply<Fold>(result, row[c], 0);
    work.out[r] = result;
  }
}

void copy_view(const Work& work) {
  const std::vector<int>& layout = work.node->indices;
  float* out = work.out;
  for (int r = 0; r < work.rows; ++r) {
    const float* row = work.args[0].data + layout[0] + r * layout[1];
    for (int c = 0; c < work.cols; ++c) *out++ = row[c * layout[2]];
  }
}

void gather(const Work& work) {
  float* out = work.out;
  for (const int i : work.node->indices) *out++ = work.args[0].data[i];
}

void concatenate(const Work& work) {
  float* out = work.out;
  for (const Argument& part : work.args) out = std::copy_n(part.data, part.rows * part.cols, out);
}

void look_up(const Work& work) {
  const Argument& table = work.args[0];
  const int last = table.rows * table.cols - 1;
  for (int i = 0; i < work.rows * work.cols; ++i) {
    const float place = work.args[1].data[i];
    const bool beyond = place >= static_cast<float>(last);
    work.out[i] = table.data[beyond ? last : place > 0 ? static_cast<int>(place) : 0];
  }
}

void call_foreign(const Work& work) {
  const Argument& in = work.args[0];
  (*work.node->foreign)(std::span(in.data, in.rows * in.cols),
                        std::span(work.out, work.rows * work.cols));
}

Kernel kernel_for(Op op) {
  constexpr int kFirst = static_cast<int>(Op::abs);
  static constexpr auto kElementwise = elementwise_kernels(
      std::make_integer_sequence<int, static_cast<int>(Op::where) - kFirst + 1>());
  switch (op) {
    case Op::matmul:
      return multiply;
    case Op::row_sum:
      return fold_rows<Op::add>;
    case Op::row_max:
      return fold_rows<Op::max>;
    case Op::view:
      return copy_view;
    case Op::gather:
      return gather;
    case Op::concat:
      return concatenate;
    case Op::lookup:
      return look_up;
    case Op::foreign:
      return call_foreign;
    default:
      return kElementwise.at(static_cast<int>(op) - kFirst);
  }
}

// A constant row that is repeated down a narrow result would leave only short loops.
void spread_out(Argument& constant, Work& work) {
  constexpr int kMostElements = 4096;
  if (constant.rows > 1 || constant.cols == 1 || work.rows == 1 ||
      work.rows * work.cols > kMostElements)
    return;
  auto values = std::make_shared<std::vector<float>>();
  for (int r = 0; r < work.rows; ++r)
    values->insert(values->end(), constant.data, constant.data + work.cols);
  constant = {values->data(), work.rows, work.cols, work.cols, 1};
  work.spread_constants.push_back(std::move(values));
}

// Where no argument is spread along just one dimension, the result is one long row.
void flatten_if_possible(Work& work) {
  const int size = work.rows * work.cols;
  const bool plain = std::ranges::all_of(work.args, [&](const Argument& arg) {
    return arg.rows * arg.cols == size || arg.rows * arg.cols == 1;
  });
  if (!plain) return;
  for (Argument& arg : work.args) arg.col_stride = arg.rows * arg.cols > 1 ? 1 : 0;
  work.rows = 1;
  work.cols = size;
}

}  // namespace

struct Evaluator::Step {
  Kernel kernel;
  Work work;
};

Evaluator::Evaluator(const Graph& graph, const std::string& function, int outputs) {
  const std::vector<Node>& nodes = graph.nodes();
  const Function& called = graph.function(function);
  std::vector<int> wanted = called.outputs;
  if (outputs >= 0) wanted.resize(outputs);
  std::vector<int> roots = wanted;
  roots.insert(roots.end(), called.inputs.begin(), called.inputs.end());
  const std::vector<int> order = graph.needed_for(roots);

  const auto owns_memory = [&](int id) {
    return nodes[id].op != Op::constant && !nodes[id].is_alias();
  };
  std::size_t size = 0;
  for (const int id : order) size += owns_memory(id) ? nodes[id].size() : 0;
  memory_.resize(size);

  std::vector<const float*> places(nodes.size());
  inputs_.resize(called.inputs.size());
  float* free = memory_.data();
  for (const int id : order) {
    const Node& node = nodes[id];
    if (!owns_memory(id)) {
      places[id] = node.is_alias() ? places[node.args[0]] + node.indices[0] : node.values.data();
      continue;
    }
    float* own = std::exchange(free, free + node.size());
    places[id] = own;
    if (node.op == Op::input) {
      inputs_[std::ranges::find(called.inputs, id) - called.inputs.begin()] =
          std::span(own, node.size());
      continue;
    }
    Work work{&node, own, node.rows, node.cols};
    for (const int arg : node.args) {
      const Node& from = nodes[arg];
      work.args.push_back({places[arg], from.rows, from.cols, from.rows > 1 ? from.cols : 0,
                           from.cols > 1 ? 1 : 0});
      if (is_elementwise(node.op) && from.op == Op::constant) spread_out(work.args.back(), work);
    }
    if (is_elementwise(node.op)) flatten_if_possible(work);
    steps_.push_back({kernel_for(node.op), std::move(work)});
  }
  for (const int id : wanted) outputs_.emplace_back(places[id], nodes[id].size());
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::run() {
  for (const Step& step : steps_) step.kernel(step.work);
}

}  // namespace inlier::graph
