#pragma once

#include <cstdint>
#include <string_view>

// docs/reference/limits.md publishes these.
namespace inlier::data {

constexpr std::int64_t kMostFileBytes = std::int64_t{64} << 30;
constexpr std::int64_t kMostUnpackedBytes = 1 << 30;  ///< Of a sheet, or of text to convert.
constexpr std::int64_t kMostLineBytes = 16 << 20;
constexpr std::int64_t kMostRows = 500'000'000;
constexpr std::int64_t kMostCellsInASheet = 30'000'000;
constexpr std::int64_t kMostEpisodes = 10'000'000;
constexpr std::int64_t kMostColumns = 20'000;
constexpr std::int64_t kMostStates = 2048;
constexpr std::int64_t kMostActions = 256;
constexpr std::int64_t kLongestName = 64;
constexpr int kMostShift = 10'000;

/// Throws InputError if `found` of `things` in `place` is past `limit`.
void require_within(std::string_view place, std::int64_t found, std::string_view things,
                    std::int64_t limit);

/// Throws InputError if so many rows of so many used columns cannot fit in memory.
void require_room(std::string_view place, std::int64_t rows, std::int64_t columns);

}  // namespace inlier::data
