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

bool holds_bytes(const graph::Node& constant) {
  return std::ranges::all_of(constant.values, [](float value) {
    return value >= 0 && value <= 255 && value == std::floor(value);
  });
}

}  // namespace inlier::exports
