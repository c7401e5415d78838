#include "loop_printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;

std::string scaled(const std::string& index, int factor) {
  if (index == "0" || factor == 0) return "0";
  return factor == 1 ? index : fmt::format("{} * {}", index, factor);
}

std::vector<Loop> loops_over(const Node& node) {
  std::vector<Loop> loops;
  if (node.rows > 1) loops.push_back({"i", node.rows});
  if (node.cols > 1) loops.push_back({"j", node.cols});
  return loops;
}

}  // namespace

std::string added(std::vector<std::string> terms) {
  std::erase(terms, "0");
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

LoopPrinter::Place LoopPrinter::counters(const Node& node) {
  return {node.rows > 1 ? "i" : "0", node.cols > 1 ? "j" : "0"};
}

std::string LoopPrinter::number_of(const Node& node, const Place& at) {
  return added({scaled(node.rows > 1 ? at.row : "0", node.cols), node.cols > 1 ? at.col : "0"});
}

bool LoopPrinter::is_folded(int id) const {
  return graph::is_elementwise(nodes_[id].op) && !stored_[id];
}

// Element number `index` of a node that is not folded into an expression.
std::string LoopPrinter::read(int id, const std::string& index) {
  const Node& node = nodes_[id];
  if (node.is_alias()) return read(node.args[0], added({std::to_string(node.indices[0]), index}));
  if (node.op == Op::view) {
    return value(
        id, {fmt::format("(({}) / {})", index, node.cols), dialect_.remainder(index, node.cols)});
  }
  if (node.op != Op::constant) return dialect_.variable(id, index);
  if (std::ranges::count(node.values, node.values[0]) == node.size())
    return dialect_.number(node.values[0]);
  return dialect_.constant(id, index);
}

std::string LoopPrinter::value(int id, const Place& at) {
  const Node& node = nodes_[id];
  if (is_folded(id)) return computed(id, at);
  if (node.op != Op::view) return read(id, number_of(node, at));
  return read(node.args[0], added({std::to_string(node.indices[0]),
                                   scaled(node.rows > 1 ? at.row : "0", node.indices[1]),
                                   scaled(node.cols > 1 ? at.col : "0", node.indices[2])}));
}

std::string LoopPrinter::condition(int id, const Place& at) {
  if (is_folded(id) && graph::is_logical(nodes_[id].op)) return expression(id, at);
  return dialect_.as_condition(value(id, at));
}

std::string LoopPrinter::expression(int id, const Place& at) {
  const Node& node = nodes_[id];
  std::array<std::string, 3> args;
  for (std::size_t i = 0; i < node.args.size(); ++i) {
    const int arg = node.args[i];
    args.at(i) = takes_condition(node.op, i) ? condition(arg, at) : value(arg, at);
  }
  return dialect_.operation(node.op, args);
}

std::string LoopPrinter::computed(int id, const Place& at) {
  const std::string text = expression(id, at);
  return graph::is_logical(nodes_[id].op) ? dialect_.as_number(text) : text;
}

std::string LoopPrinter::copy_to(int id,
                                 const std::function<std::string(const std::string&)>& element) {
  const Node& node = nodes_[id];
  const Place at = counters(node);
  return dialect_.assignment(loops_over(node), element(number_of(node, at)), value(id, at));
}

std::string LoopPrinter::copy(int id, const std::string& array) {
  return copy_to(id, [&](const std::string& index) { return fmt::format("{}[{}]", array, index); });
}

// `k` runs along what is summed over. It is the outer loop of a product, which then vectorises.
std::string LoopPrinter::reduction(int id) {
  const Node& node = nodes_[id];
  const Place at = counters(node);
  const bool is_max = node.op == Op::row_max;
  const std::string own = dialect_.variable(id, number_of(node, at));
  std::vector<Loop> loops = loops_over(node);
  const std::string start =
      dialect_.assignment(loops, own, dialect_.number(is_max ? -INFINITY : 0));
  loops.insert(loops.begin(), {"k", nodes_[node.args[0]].cols});
  std::string term = value(node.args[0], {at.row, "k"});
  if (node.op == Op::matmul)
    term = dialect_.operation(Op::mul, {term, value(node.args[1], {"k", at.col})});
  return start + dialect_.assignment(loops, own,
                                     dialect_.operation(is_max ? Op::max : Op::add, {own, term}));
}

std::string LoopPrinter::statement(int id) {
  const Node& node = nodes_[id];
  const Place at = counters(node);
  const auto set = [&](const std::string& to) {
    return dialect_.assignment(loops_over(node), dialect_.variable(id, number_of(node, at)), to);
  };
  switch (node.op) {
    case Op::matmul:
    case Op::row_sum:
    case Op::row_max:
      return reduction(id);
    case Op::gather:
      return set(read(node.args[0], dialect_.source(id, number_of(node, at))));
    case Op::lookup:
      return set(read(node.args[0],
                      dialect_.as_index(value(node.args[1], at), nodes_[node.args[0]].size() - 1)));
    case Op::concat: {
      std::string text;
      int written = 0;
      for (const int part : node.args) {
        text += copy_to(part, [&](const std::string& index) {
          return dialect_.variable(id, added({std::to_string(written), index}));
        });
        written += nodes_[part].size();
      }
      return text;
    }
    default:
      return set(computed(id, at));
  }
}

}  // namespace inlier::exports
