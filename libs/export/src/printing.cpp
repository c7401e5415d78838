#include "printing.hpp"

#include <algorithm>
#include <cctype>

#include "inlier/core/error.hpp"

namespace inlier::exports {

std::string filled(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string result;
  for (std::size_t open = 0; (open = text.find("${")) != std::string_view::npos;) {
    const std::size_t close = text.find('}', open);
    result += text.substr(0, open);
    result += values.at(std::string(text.substr(open + 2, close - open - 2)));
    text.remove_prefix(close + 1);
  }
  return result += text;
}

void require_portable(const Controller& controller) {
  if (controller.graph.is_portable()) return;
  throw InputError(
      "part of this run's controller is stored as TorchScript alone, so only its policy.pt holds "
      "it. Give its 'inlier run' command again, and every target can have it.");
}

void require_identifier(const std::string& name) {
  constexpr std::size_t kLongest = 32;
  const auto is_part = [](unsigned char letter) {
    return letter < 128 && (std::isalnum(letter) != 0 || letter == '_');
  };
  if (!name.empty() && name.size() <= kLongest && std::ranges::all_of(name, is_part) &&
      std::isalpha(name.front()) != 0)
    return;
  throw InputError("--name: write a letter and then up to {} letters, digits and _, not '{:.80}'.",
                   kLongest - 1, name);
}

bool takes_condition(graph::Op op, std::size_t argument) {
  using graph::Op;
  return op == Op::logical_not || op == Op::logical_and || op == Op::logical_or ||
         (op == Op::where && argument == 0);
}

bool holds_bytes(const graph::Node& constant) {
  return std::ranges::all_of(constant.values, [](float value) {
    return value >= 0 && value <= 255 && value == std::floor(value);
  });
}

bool is_byte_table(const graph::Node& constant) {
  constexpr int kWorthBytes = 1024;
  return constant.size() >= kWorthBytes && holds_bytes(constant);
}

std::string one_line(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char letter) { return letter < ' '; }, ' ');
  return result;
}

std::string described(const Nameplate::Signal& signal) {
  const int digits = signal.offset == 0 ? 7 : 15;
  const auto shown = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  std::string text = shown(signal.min) + " to " + shown(signal.max);
  for (std::size_t i = 0; i < signal.bands.size(); ++i) {
    const auto [low, high] = signal.bands[i];
    if (i == 0) text.clear();
    text += (i == 0 ? "" : " or ") + shown(low);
    if (low < high) text += " to " + shown(high);
  }
  if (!signal.unit.empty()) text += " " + one_line(signal.unit);
  if (signal.valid)
    text += "; valid from " + shown(signal.valid->first) + " to " + shown(signal.valid->second);
  if (signal.max_change) text += "; moves by at most " + shown(*signal.max_change);
  if (signal.min_on > 1) text += fmt::format("; on for at least {} steps", signal.min_on);
  if (signal.min_off > 1) text += fmt::format("; off for at least {} steps", signal.min_off);
  if (signal.safe) text += "; falls back to " + shown(*signal.safe);
  if (signal.offset != 0) text += "; offset " + shown(signal.offset) + ", applied inside";
  return text;
}

std::string UniqueNames::take(const std::string& wanted) {
  for (int copy = 1;; ++copy) {
    std::string name = copy == 1 ? wanted : fmt::format("{}_{}", wanted, copy);
    if (taken_.insert(case_ == Case::ignored ? lower_case(name) : name).second) return name;
  }
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

}  // namespace inlier::exports
