#include "st_dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;

constexpr std::string_view kListIndent = "    ";

// The standard wants a point, even before an exponent.
std::string with_point(std::string digits) {
  const std::size_t exponent = std::min(digits.find('e'), digits.size());
  if (exponent < digits.size()) digits[exponent] = 'E';
  if (digits.find('.') == std::string::npos) digits.insert(exponent, ".0");
  return digits;
}

int bytes_of(const std::string& type) {
  static const std::map<std::string, int> sizes = {{"BOOL", 1}, {"USINT", 1}, {"UINT", 2},
                                                   {"WORD", 2}, {"DINT", 4},  {"UDINT", 4},
                                                   {"REAL", 4}, {"LREAL", 8}, {"STRING", 256}};
  return sizes.at(type);
}

// SEL(condition, if false, if true). MIN and MAX may drop a NaN, and there is no TANH.
const char* pattern_of(Op op) {
  static const std::map<Op, const char*> patterns = {
      {Op::abs, "ABS({0})"},
      {Op::sqrt, "SQRT({0})"},
      {Op::exp, "EXP({0})"},
      {Op::log, "LN({0})"},
      {Op::sin, "SIN({0})"},
      {Op::cos, "COS({0})"},
      {Op::tanh, "(1.0 - 2.0 / (EXP(2.0 * {0}) + 1.0))"},
      {Op::square, "({0} * {0})"},
      {Op::logical_not, "(NOT {0})"},
      {Op::add, "({0} + {1})"},
      {Op::sub, "({0} - {1})"},
      {Op::mul, "({0} * {1})"},
      {Op::div, "({0} / {1})"},
      {Op::min, "SEL(({0} < {1}) OR ({0} <> {0}), {1}, {0})"},
      {Op::max, "SEL(({0} > {1}) OR ({0} <> {0}), {1}, {0})"},
      {Op::less, "({0} < {1})"},
      {Op::less_equal, "({0} <= {1})"},
      {Op::equal, "({0} = {1})"},
      {Op::logical_and, "({0} AND {1})"},
      {Op::logical_or, "({0} OR {1})"},
      {Op::where, "SEL({0}, {2}, {1})"}};
  return patterns.at(op);
}

std::string whole_numbers(const std::vector<int>& values) {
  return wrapped_list(values, [](int value) { return std::to_string(value); }, kListIndent);
}

// A table of bytes with long runs. Segment s covers the places from starts[s] on. Its bytes are
// those from firsts[s] to firsts[s + 1], and the last of them repeats to the segment's end.
struct PackedBytes {
  explicit PackedBytes(const std::vector<float>& table) {
    constexpr int kRunWorthASegment = 8;
    const auto size = static_cast<int>(table.size());
    bool open = false;
    for (int place = 0, end = 0; place < size; place = end) {
      while (end < size && table[end] == table[place]) ++end;
      if (!open) {
        starts.push_back(place);
        firsts.push_back(static_cast<int>(bytes.size()));
      }
      open = end - place < kRunWorthASegment;
      bytes.insert(bytes.end(), open ? end - place : 1, static_cast<int>(table[place]));
    }
    firsts.push_back(static_cast<int>(bytes.size()));
  }

  std::vector<int> starts;
  std::vector<int> firsts;
  std::vector<int> bytes;
};

}  // namespace

std::string st_literal(float value) {
  // The shortest digits of the largest float lie just beyond it, which a compiler may refuse.
  if (std::abs(value) == std::numeric_limits<float>::max())
    return value > 0 ? "3.402823466E+38" : "-3.402823466E+38";
  return with_point(fmt::format("{}", std::fpclassify(value) == FP_SUBNORMAL ? 0.0F : value));
}

std::string st_literal(double value) { return with_point(fmt::format("{}", value)); }

void Declarations::add(const std::string& name, const std::string& type, const std::string& initial,
                       const std::string& comment) {
  text += fmt::format("  {} : {}{}{};", name, type, initial.empty() ? "" : " := ", initial);
  text += comment.empty() ? "\n" : fmt::format(" (* {} *)\n", comment);
  bytes += bytes_of(type);
}

void Declarations::add_array(const std::string& name, const std::string& type, std::int64_t size,
                             const std::string& initial) {
  text += fmt::format("  {} : ARRAY[0..{}] OF {}", name, size - 1, type);
  text += initial.empty() ? ";\n" : fmt::format(" := [\n{}{}];\n", kListIndent, initial);
  bytes += size * bytes_of(type);
}

std::string StDialect::number(float value) {
  if (std::isnan(value)) return "not_a_number";
  if (std::isinf(value)) return value > 0 ? "infinity" : "(-infinity)";
  return std::signbit(value) ? "(" + st_literal(value) + ")" : st_literal(value);
}

std::string StDialect::temporary(const char* type, const std::string& value) {
  std::string name = fmt::format("{}_{}", lower_case(type), ++temporaries_[type]);
  if (declared_.insert(name).second) variables.add(name, type);
  pending_.push_back(fmt::format("{} := {};", name, value));
  return name;
}

// For an argument that is read more than once.
std::string StDialect::held(const std::string& number) {
  return number.find('(') == std::string::npos ? number : temporary("REAL", number);
}

std::string StDialect::operation(Op op, const std::array<std::string, 3>& args) {
  if (op == Op::floor) {
    // From 2^23 on every REAL is whole. Below that it does not matter which way a conversion
    // rounds.
    const std::string x = held(args[0]);
    const std::string is_small = fmt::format("ABS({}) < 8388608.0", x);
    const std::string near =
        held(fmt::format("DINT_TO_REAL(REAL_TO_DINT(SEL({}, 0.0, {})))", is_small, x));
    return fmt::format("SEL({0}, {1}, {2} - SEL({2} > {1}, 0.0, 1.0))", is_small, x, near);
  }
  const bool repeats = op == Op::square || op == Op::min || op == Op::max;
  const std::string first = repeats ? held(args[0]) : args[0];
  const std::string second = repeats ? held(args[1]) : args[1];
  return fmt::format(fmt::runtime(pattern_of(op)), first, second, args[2]);
}

std::string StDialect::as_condition(const std::string& number) {
  return fmt::format("({} <> 0.0)", number);
}

std::string StDialect::as_number(const std::string& condition) {
  return fmt::format("SEL({}, 0.0, 1.0)", condition);
}

std::string StDialect::as_index(const std::string& number, int last) {
  return temporary("DINT",
                   fmt::format("REAL_TO_DINT(SEL({0} >= {1}.0, SEL({0} > 0.0, 0.0, {0}), {1}.0))",
                               held(number), last));
}

std::string StDialect::remainder(const std::string& index, int divisor) {
  return fmt::format("(({}) MOD {})", index, divisor);
}

std::string StDialect::variable(int id, const std::string& index) {
  if (inputs_.contains(id)) return fmt::format("{}[{}]", inputs_.at(id), index);
  return fmt::format("work[{}]", added({std::to_string(work_.offsets[id]), index}));
}

std::string StDialect::constant(int id, const std::string& index) {
  const Node& node = nodes_[id];
  if (packed_.contains(id) || is_byte_table(node)) return packed_byte(id, index);
  const std::string name = fmt::format("table_{}", id);
  if (declared_.insert(name).second) {
    // No literal is infinite, so a table that holds such a value is completed at run time.
    std::string completion;
    for (int i = 0; i < node.size(); ++i) {
      if (!std::isfinite(node.values[i]))
        completion += fmt::format("  {}[{}] := {};\n", name, i, number(node.values[i]));
    }
    const auto finite = [](float value) { return st_literal(std::isfinite(value) ? value : 0.0F); };
    (completion.empty() ? constants : variables)
        .add_array(name, "REAL", node.size(), wrapped_list(node.values, finite, kListIndent));
    set_up += completion;
  }
  return fmt::format("{}[{}]", name, index);
}

// Finds the segment by bisection.
std::string StDialect::packed_byte(int id, const std::string& index) {
  if (!packed_.contains(id)) {
    const PackedBytes table(nodes_[id].values);
    const char* type =
        nodes_[id].size() <= std::numeric_limits<std::uint16_t>::max() ? "UINT" : "UDINT";
    const auto declare = [&](const char* name, const char* of, const std::vector<int>& values) {
      constants.add_array(fmt::format("{}_{}", name, id), of, std::ssize(values),
                          whole_numbers(values));
    };
    declare("starts", type, table.starts);
    declare("firsts", type, table.firsts);
    declare("bytes", "USINT", table.bytes);
    packed_[id] = {std::ssize(table.starts), type};
  }
  const auto [segments, type] = packed_.at(id);
  const auto entry = [&, of = type](const char* name, const std::string& at) {
    return fmt::format("{}_TO_DINT({}_{}[{}])", of, name, id, at);
  };
  const std::string place = temporary("DINT", index);
  const std::string low = temporary("DINT", "0");
  const std::string high = temporary("DINT", std::to_string(segments));
  const std::string middle = temporary("DINT", "0");
  pending_.insert(pending_.end(),
                  {fmt::format("WHILE {} - {} > 1 DO", high, low),
                   fmt::format("  {} := ({} + {}) / 2;", middle, low, high),
                   fmt::format("  IF {0} <= {1} THEN {2} := {4}; ELSE {3} := {4}; END_IF;",
                               entry("starts", middle), place, low, high, middle),
                   "END_WHILE;"});
  const std::string at =
      temporary("DINT", fmt::format("MIN({} + {} - {}, {} - 1)", entry("firsts", low), place,
                                    entry("starts", low), entry("firsts", low + " + 1")));
  return fmt::format("USINT_TO_REAL(bytes_{}[{}])", id, at);
}

std::string StDialect::source(int id, const std::string& index) {
  const std::string name = fmt::format("sources_{}", id);
  if (declared_.insert(name).second)
    constants.add_array(name, "DINT", nodes_[id].size(), whole_numbers(nodes_[id].indices));
  return fmt::format("{}[{}]", name, index);
}

std::string StDialect::assignment(const std::vector<Loop>& loops, const std::string& target,
                                  const std::string& value) {
  pending_.push_back(fmt::format("{} := {};", target, value));
  std::string text;
  std::string indent;
  for (const auto& [counter, count] : loops) {
    text += fmt::format("{}FOR {} := 0 TO {} DO\n", indent, counter, count - 1);
    indent += "  ";
  }
  for (const std::string& line : pending_) text += fmt::format("{}{}\n", indent, line);
  while (!indent.empty()) text += indent.erase(0, 2) + "END_FOR;\n";
  pending_.clear();
  temporaries_.clear();
  return text;
}

}  // namespace inlier::exports
