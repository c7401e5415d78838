#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "inlier/controller/controller.hpp"

// What every printer needs.
namespace inlier::exports {

/// `text` with each `${key}` replaced. What is put in is not searched again.
std::string filled(std::string_view text, const std::map<std::string, std::string>& values);

/// Throws InputError for a controller with a part that no target can print.
void require_portable(const Controller& controller);

/// Throws InputError unless `name` can start a symbol in every target.
void require_identifier(const std::string& name);

/// Whether an operation takes this argument as a truth, and not as a number.
bool takes_condition(graph::Op op, std::size_t argument);

/// Whether every element of a constant is a whole number from 0 to 255.
bool holds_bytes(const graph::Node& constant);

/// Whether it is also large enough to be worth storing as bytes.
bool is_byte_table(const graph::Node& constant);

/// Users' text on one line: each control character becomes a space.
std::string one_line(std::string_view text);

std::string lower_case(std::string_view text);

/// What the nameplate says of a signal, but for its name.
std::string described(const Nameplate::Signal& signal);

/// Hands out names that differ from each other.
class UniqueNames {
 public:
  enum class Case : std::uint8_t { matters, ignored };
  explicit UniqueNames(Case letter_case) : case_(letter_case) {}
  /// `wanted`, or if that is taken, the first of `wanted_2`, `wanted_3`... that is not.
  std::string take(const std::string& wanted);

 private:
  Case case_;
  std::set<std::string> taken_;
};

/// Values with commas between them, on lines of about 100 columns. `indent` starts all but the
/// first.
template <class Values, class Print>
std::string wrapped_list(const Values& values, Print print, std::string_view indent) {
  constexpr std::size_t kColumns = 85;
  std::string text;
  std::size_t line = 0;
  for (const auto& value : values) {
    if (text.size() - line > kColumns) {
      line = text.append(",\n").append(indent).size();
    } else if (!text.empty()) {
      text += ", ";
    }
    text += print(value);
  }
  return text;
}

}  // namespace inlier::exports
