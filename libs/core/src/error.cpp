#include "inlier/core/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace inlier {
namespace {

constexpr std::size_t kLongestCompared = 200;
constexpr std::size_t kMostListed = 30;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  a = a.substr(0, kLongestCompared);
  b = b.substr(0, kLongestCompared);
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(costs[j], std::min({replaced, costs[j] + 1, costs[j - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

std::string suggest(std::string_view wanted, std::span<const std::string> known) {
  if (known.empty()) return "There are none to choose from.";
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& name) { return edit_distance(wanted, name); });
  if (known.size() > kMostListed ||
      2 * edit_distance(wanted, nearest) <= std::max(wanted.size(), nearest.size())) {
    return fmt::format("Did you mean '{}'?", nearest);
  }
  return fmt::format("Choose from: {}.", fmt::join(known, ", "));
}

}  // namespace inlier
