#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "loop_printer.hpp"

namespace inlier::exports {

/// A literal that reads back as the same value. It must be finite.
std::string st_literal(float value);
std::string st_literal(double value);

/// The lines of one VAR section, and the memory that they take.
struct Declarations {
  /// `type` is an elementary one.
  void add(const std::string& name, const std::string& type, const std::string& initial = "",
           const std::string& comment = "");
  void add_array(const std::string& name, const std::string& type, std::int64_t size,
                 const std::string& initial = "");

  std::string text;
  std::int64_t bytes = 0;
};

/// Loops in Structured Text, with the standard's own functions alone. The text refers to the arrays
/// named in `inputs`, and to the variables i, j, k, work, infinity and not_a_number.
class StDialect final : public Dialect {
 public:
  StDialect(const graph::Graph& graph, std::map<int, std::string> inputs, WorkArea work)
      : nodes_(graph.nodes()), inputs_(std::move(inputs)), work_(std::move(work)) {}

  std::string number(float value) override;
  std::string operation(graph::Op op, const std::array<std::string, 3>& args) override;
  std::string as_condition(const std::string& number) override;
  std::string as_number(const std::string& condition) override;
  std::string as_index(const std::string& number, int last) override;
  std::string remainder(const std::string& index, int divisor) override;
  std::string variable(int id, const std::string& index) override;
  std::string constant(int id, const std::string& index) override;
  std::string source(int id, const std::string& index) override;
  std::string assignment(const std::vector<Loop>& loops, const std::string& target,
                         const std::string& value) override;

  // What the text so far needs.
  Declarations constants;
  Declarations variables;
  std::string set_up;  ///< To run once, when infinity and not_a_number have their values.

 private:
  std::string temporary(const char* type, const std::string& value);
  std::string held(const std::string& number);
  std::string packed_byte(int id, const std::string& index);

  const std::vector<graph::Node>& nodes_;
  std::map<int, std::string> inputs_;
  WorkArea work_;
  std::set<std::string> declared_;
  std::map<int, std::pair<std::int64_t, const char*>> packed_;  // Segments, and their index type.
  std::vector<std::string> pending_;        // Statements that the next assignment needs before it.
  std::map<std::string, int> temporaries_;  // By type: how many those use.
};

}  // namespace inlier::exports
