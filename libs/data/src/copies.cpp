#include "copies.hpp"

#include <array>
#include <bit>
#include <unordered_set>

#include "inlier/core/rng.hpp"

namespace inlier::data {

double share_of_copies(const Dataset& data) {
  constexpr int kStretch = 32;
  constexpr std::int64_t kStretchesKept = 100'000;
  // Stretches are sampled by their contents, so that a copy is taken whenever its original is.
  const std::uint64_t one_in = 1 + data.rows.rows() / kStretchesKept;
  std::unordered_set<std::uint64_t> seen;
  std::uint64_t copies = 0;
  for (const Episode& episode : data.episodes) {
    std::array<std::uint64_t, kStretch> rows{};
    std::uint64_t stretch = 0;
    std::uint32_t changes = 0;  // One bit for each of its rows.
    for (std::int64_t at = 0; at < episode.end - episode.begin; ++at) {
      const auto bytes = std::as_bytes(row_span(data.rows, episode.begin + at));
      const std::uint64_t row =
          fingerprint({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      changes = changes << 1 | (row != rows[(at + kStretch - 1) % kStretch] ? 1 : 0);
      stretch = std::rotl(stretch, 1) ^ std::rotl(rows[at % kStretch], kStretch) ^ row;
      rows[at % kStretch] = row;
      if (at + 1 < kStretch || 2 * std::popcount(changes) < kStretch) continue;
      if (stretch % one_in == 0 && !seen.insert(stretch).second) ++copies;
    }
  }
  return std::min(1.0,
                  static_cast<double>(copies * one_in) / static_cast<double>(data.rows.rows()));
}

}  // namespace inlier::data
