#include "inlier/core/dataset.hpp"

#include <algorithm>
#include <string_view>

namespace inlier {
namespace {

constexpr double kHeldOutShare = 0.15;  // For validation, and as much again for test.

std::int64_t length(const Stretch& stretch) { return stretch.end - stretch.begin; }

Split split_by_episode(Part episodes, std::int64_t rows, Rng rng) {
  rng.shuffle(std::span(episodes));
  Split result;
  const double wanted = kHeldOutShare * static_cast<double>(rows);
  double validation_rows = 0;
  double test_rows = 0;
  for (const Stretch& episode : episodes) {
    // A part takes an episode while that brings it nearer to its share.
    const auto size = static_cast<double>(length(episode));
    if (validation_rows + size / 2 < wanted) {
      result.validation.push_back(episode);
      validation_rows += size;
    } else if (test_rows + size / 2 < wanted) {
      result.test.push_back(episode);
      test_rows += size;
    } else {
      result.training.push_back(episode);
    }
  }
  for (Part* part : {&result.training, &result.validation, &result.test}) {
    std::ranges::sort(*part, {}, &Stretch::begin);
  }
  return result;
}

// Held-out blocks lie inside the log, so that training sees both its start and its end.
Split split_by_time(const Part& episodes, std::int64_t rows) {
  constexpr std::string_view kBlocks = "...vt....vt..";
  Split result{.by_episode = false};
  for (const Stretch& episode : episodes) {
    for (std::int64_t block = 0; block < std::ssize(kBlocks); ++block) {
      const std::int64_t begin = std::max(episode.begin, rows * block / std::ssize(kBlocks));
      const std::int64_t end = std::min(episode.end, rows * (block + 1) / std::ssize(kBlocks));
      if (begin >= end) continue;
      Part& training = result.training;
      if (kBlocks[block] != '.') {
        (kBlocks[block] == 'v' ? result.validation : result.test)
            .push_back({episode.begin, begin, end});
      } else if (begin > episode.begin && !training.empty() && training.back().end == begin) {
        training.back().end = end;
      } else {
        training.push_back({begin, begin, end});
      }
    }
  }
  return result;
}

}  // namespace

Part joined(const Part& a, const Part& b) {
  Part both;
  std::ranges::merge(a, b, std::back_inserter(both), {}, &Stretch::begin, &Stretch::begin);
  Part result;
  for (const Stretch& stretch : both) {
    if (!result.empty() && result.back().end == stretch.begin && stretch.first < stretch.begin) {
      result.back().end = stretch.end;
    } else {
      result.push_back(stretch);
    }
  }
  return result;
}

Part whole(const Dataset& data) {
  Part part;
  for (const Episode& episode : data.episodes) {
    part.push_back({episode.begin, episode.begin, episode.end});
  }
  return part;
}

Split split(const Dataset& data, Rng rng) {
  Part episodes = whole(data);
  const std::int64_t rows = data.rows.rows();
  const bool few = std::ranges::any_of(
      episodes, [&](const Stretch& episode) { return 9 * length(episode) > 2 * rows; });
  return few ? split_by_time(episodes, rows) : split_by_episode(std::move(episodes), rows, rng);
}

std::pair<Dataset, Part> excerpt(const Dataset& data, const Part& part, int window,
                                 std::int64_t most) {
  Dataset copy{.spec = data.spec, .interval = data.interval};
  Part within;
  std::vector<std::int64_t> rows;
  for (const Stretch& stretch : part) {
    const std::int64_t at = std::ssize(rows);
    if (at >= most) break;
    const std::int64_t first = std::max(stretch.first, stretch.begin - window + 1);
    for (std::int64_t row = first; row < std::min(stretch.end, first + most); ++row)
      rows.push_back(row);
    copy.episodes.push_back({at, std::ssize(rows)});
    within.push_back({at, at + stretch.begin - first, std::ssize(rows)});
  }
  copy.rows = data.rows(rows, Eigen::placeholders::all);
  if (data.rewards.size() > 0) copy.rewards = data.rewards(rows);
  return {std::move(copy), std::move(within)};
}

const Episode& Dataset::episode_of(std::int64_t row) const {
  return *std::ranges::upper_bound(episodes, row, {}, &Episode::end);
}

void Dataset::checkpoint(Checkpoint& keep) {
  keep("spec", spec);
  keep("rows", rows);
  keep("rewards", rewards);
  keep("interval", interval);
  // Not as bytes, which would hold the struct's padding.
  std::vector<std::array<std::int64_t, 3>> plain;
  plain.reserve(episodes.size());
  for (const Episode& episode : episodes) {
    plain.push_back({episode.begin, episode.end, episode.terminated});
  }
  keep("episodes", plain);
  episodes.clear();
  for (const auto& [begin, end, terminated] : plain)
    episodes.push_back({begin, end, terminated != 0});
}

Spec standardised_on(const Dataset& data, const Part& part) {
  const Anchors rows(part, 1, 0);
  if (rows.empty()) return data.spec;
  // Sums about the first row stay exact where a column's offset dwarfs its spread.
  const Eigen::ArrayXd origin = data.rows.row(rows[0]).transpose().cast<double>();
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(origin.size());
  Eigen::ArrayXd squares = sum;
  for (const Stretch& stretch : part) {
    for (std::int64_t row = stretch.begin; row < stretch.end; ++row) {
      for (Eigen::Index column = 0; column < origin.size(); ++column) {
        const double centred = data.rows(row, column) - origin[column];
        sum[column] += centred;
        squares[column] += centred * centred;
      }
    }
  }
  Spec spec = data.spec;
  const auto count = static_cast<double>(rows.size());
  for (int column = 0; column < spec.width(); ++column) {
    const double shift = sum[column] / count;
    const double variance = squares[column] / count - shift * shift;
    spec.column(column).mean = origin[column] + shift;
    if (variance > 0) spec.column(column).deviation = std::sqrt(variance);
  }
  return spec;
}

}  // namespace inlier
