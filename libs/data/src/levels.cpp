#include "levels.hpp"

#include <algorithm>

#include "inlier/core/statistics.hpp"

namespace inlier::data {
namespace {

constexpr int kLongestLag = 2;  // Rows from an input's move to a response that counts as at once.

// For a sample of a long log. An odd stride cannot fall in step with a column that goes to and fro.
std::size_t stride_through(const Levels& levels) {
  constexpr std::size_t kEnough = 10'000;
  return levels.size() / kEnough | 1;
}

// The level that holds `row`, or else the last before it; null if there is none.
const Level* level_at(const Levels& levels, std::int64_t row) {
  if (levels.empty()) return nullptr;
  // Each level has a row at least, which leaves few to search in a column that always moves.
  const std::int64_t count = std::ssize(levels);
  const std::int64_t spare = levels.back().begin + 1 - count;
  const auto after = std::ranges::upper_bound(
      levels.begin() + std::clamp<std::int64_t>(row - spare, 0, count),
      levels.begin() + std::clamp<std::int64_t>(row + 1, 0, count), row, {}, &Level::begin);
  return after == levels.begin() ? nullptr : &*std::prev(after);
}

template <class Visit>
void each_level(const Grid& grid, int column, bool all_rows, Visit visit) {
  constexpr std::int64_t kMostSkipped = 3;
  const Series& series = grid.columns[column];
  Level level;
  bool started = true;
  bool broken = true;
  for (std::int64_t row = 0, rows = grid.rows(); row < rows; ++row) {
    started = started || grid.links[row] == Link::starts;
    broken = broken || grid.links[row] != Link::follows;
    if (!series[row].usable() || (!all_rows && grid.excluded[row])) continue;
    const double value = series[row].value;
    if (started || value != level.value) {
      if (level.rows > 0) visit(level);
      const bool joined = !started && !broken && row - level.end <= kMostSkipped;
      level = {.begin = static_cast<std::int32_t>(row),
               .value = value,
               .move = joined ? value - level.value : NAN};
    }
    level.end = static_cast<std::int32_t>(row + 1);
    ++level.rows;
    started = broken = false;
  }
  if (level.rows > 0) visit(level);
}

}  // namespace

LevelCount count_levels(const Grid& grid, int column) {
  LevelCount count;
  each_level(grid, column, /*all_rows=*/true, [&](const Level& level) {
    ++count.levels;
    count.longest = std::max<std::int64_t>(count.longest, level.rows);
  });
  return count;
}

Levels levels_of(const Grid& grid, int column, bool all_rows) {
  Levels levels;
  levels.reserve(grid.rows());  // What is never written costs no memory.
  each_level(grid, column, all_rows, [&](const Level& level) { levels.push_back(level); });
  return levels;
}

void mark(Series& column, const Level& level, Fault fault, std::int64_t from) {
  for (std::int64_t row = std::max<std::int64_t>(from, level.begin); row < level.end; ++row) {
    if (column[row].usable() && column[row].value == level.value) column[row].fault = fault;
  }
}

double quantile_of(const Levels& levels, double share,
                   const std::function<double(const Level&)>& measure, std::int64_t least) {
  std::vector<double> values;
  for (std::size_t i = 0; i < levels.size(); i += stride_through(levels)) {
    if (const double value = measure(levels[i]); !std::isnan(value)) values.push_back(value);
  }
  return std::ssize(values) < least ? NAN : quantile(std::move(values), share);
}

Inputs::Inputs(const Grid& grid, const Reading& reading) : grid_(grid) {
  for (int column = 0; column < std::ssize(reading.wanted); ++column) {
    const Use use = reading.wanted[column].use;
    if (use != Use::action && use != Use::disturbance) continue;
    // Sensors that fail together must not vouch for each other.
    if (use == Use::disturbance && 10 * count_levels(grid, column).levels > grid.rows()) continue;
    Levels levels = levels_of(grid, column, /*all_rows=*/true);
    if (levels.empty()) continue;
    const auto [low, high] = std::ranges::minmax(levels, {}, &Level::value);
    inputs_.push_back({column, std::move(levels), low.value, high.value});
  }
}

// By least squares, over the input's moves.
double Inputs::gain(int column, const Input& input, int lag) {
  const auto [place, is_new] = gains_.try_emplace({column, input.column, lag}, 0);
  if (!is_new) return place->second;
  const Series& series = grid_.columns[column];
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < input.levels.size(); i += stride_through(input.levels)) {
    const Level& level = input.levels[i];
    const std::int64_t row = level.begin + lag;
    if (std::isnan(level.move) || row >= grid_.rows() || !series[row].usable() ||
        !series[row - 1].usable())
      continue;
    products += level.move * (series[row].value - series[row - 1].value);
    squares += level.move * level.move;
  }
  return place->second = squares > 0 ? products / squares : 0;
}

bool Inputs::explain_jump(int column, const Level& level, double leeway) {
  for (const Input& input : inputs_) {
    for (int lag = 0; lag <= kLongestLag && input.column != column; ++lag) {
      const Level* cause = level_at(input.levels, level.begin - lag);
      if (cause == nullptr || cause->begin != level.begin - lag) continue;
      const double share = gain(column, input, lag) * cause->move / level.move;
      if (share > 1 / leeway && share < leeway * leeway) return true;
    }
  }
  return false;
}

bool Inputs::rest_during(int column, const Level& level) const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    const Level* rest = level_at(input.levels, level.begin + 1);
    return input.column != column && rest != nullptr && rest->begin + kLongestLag >= level.begin &&
           rest->end + kLongestLag >= level.end &&
           (rest->value == 0 || rest->value == input.low || rest->value == input.high);
  });
}

bool Inputs::move_with(int column, const Levels& levels) const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    const auto coincides = [&](const Level& move) {
      const Level* level = level_at(levels, move.begin + 1);
      return level != nullptr && level->begin >= move.begin;
    };
    return input.column != column && input.levels.size() > levels.size() / 2 &&
           4 * std::ranges::count_if(input.levels, coincides) > 3 * std::ssize(input.levels);
  });
}

}  // namespace inlier::data
