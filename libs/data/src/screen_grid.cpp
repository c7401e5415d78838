#include <algorithm>
#include <array>

#include "levels.hpp"
#include "screen.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

constexpr int kLongRest = 12;  // Times the usual one.

double length_of(const Level& level) { return static_cast<double>(level.rows); }
double size_of_move(const Level& level) { return std::abs(level.move); }

// A table that was filled forward repeats an analyser's report for a fixed number of rows.
void mark_repeated_reports(Grid& grid, int column, const Levels& levels, const Inputs& inputs) {
  constexpr std::int64_t kReportsToJudge = 10;
  const double usual = quantile_of(levels, 0.5, length_of, kReportsToJudge);
  const auto in_step = [&](const Level& level) {
    return std::abs(length_of(level) - usual) <= usual / 4;
  };
  const bool stepwise =
      quantile_of(levels, 0.5, size_of_move) < 1.5 * quantile_of(levels, 0, size_of_move);
  if (!(usual >= 4) || stepwise ||
      5 * std::ranges::count_if(levels, in_step) < 4 * std::ssize(levels) ||
      inputs.move_with(column, levels)) {
    return;
  }
  const auto period = static_cast<std::int64_t>(usual);
  for (const Level& level : levels) {
    for (std::int64_t row = level.begin + 1; row < level.end; ++row) {
      // Two reports in a row may agree.
      grid.columns[column][row].stale =
          (row - level.begin) % period != 0 || 2 * (level.end - row) < period;
    }
  }
}

// `counts` are the observations'.
void find_slow_observations(Grid& grid, Reading& reading, const Inputs& inputs,
                            std::span<const LevelCount> counts) {
  const std::int64_t most = std::ranges::max(counts, {}, &LevelCount::levels).levels;
  for (int column = 0; column < std::ssize(counts); ++column) {
    const Series& series = grid.columns[column];
    const VariableOptions& variable = reading.wanted[column].options;
    if (2 * counts[column].levels < most && !variable.hold &&
        std::ranges::none_of(series, &Sample::stale)) {
      mark_repeated_reports(grid, column, levels_of(grid, column, true), inputs);
    }
    if (const auto stale = std::ranges::count_if(series, &Sample::stale); stale > 0) {
      reading.logs.notes.push_back(fmt::format(
          "{} reports about once in {:.0f} rows. It is held in between, and the model learns from "
          "it only where it is fresh.",
          variable.name,
          static_cast<double>(grid.rows()) /
              static_cast<double>(std::max<std::int64_t>(1, grid.rows() - stale))));
    }
  }
}

// A frozen reading stops dead, in the midst of its usual motion, for far longer than it ever rests.
// A real one slows down first, or stops at a limit, at zero or because an input did.
void mark_frozen(Grid& grid, int column, Inputs& inputs) {
  constexpr std::int64_t kLevelsToJudge = 100;
  constexpr std::size_t kLevelsBefore = 5;
  const Levels levels = levels_of(grid, column, /*all_rows=*/true);
  const double rest = quantile_of(levels, 0.95, length_of, kLevelsToJudge);
  std::map<double, int> long_rests;
  for (const Level& level : levels) {
    if (length_of(level) > kLongRest * rest) ++long_rests[level.value];
  }
  if (long_rests.empty()) return;
  const auto [low, high] = std::ranges::minmax(levels, {}, &Level::value);
  const double usual_move = quantile_of(levels, 0.5, size_of_move);
  const double least_move = quantile_of(levels, 0, size_of_move);
  const double slight = std::max(1.5 * least_move, usual_move / 100);
  const bool coarse = usual_move <= 3 * least_move;
  for (std::size_t i = kLevelsBefore + 1; i < levels.size(); ++i) {
    const Level& level = levels[i];
    if (length_of(level) <= (coarse ? 50 : kLongRest) * rest || long_rests.at(level.value) > 1)
      continue;
    if (level.value == 0 || level.value == low.value || level.value == high.value) continue;
    // A value stored on change is corrected, within its dead band, by the next periodic sample.
    const bool corrected = length_of(levels[i - 1]) > 2 * rest && std::abs(level.move) < usual_move;
    const std::span<const Level> approach(&levels[i - kLevelsBefore - (corrected ? 1 : 0)],
                                          kLevelsBefore + 1);
    const Level& stop = approach.back();
    const auto all_moves = [&](auto test) { return std::ranges::all_of(approach.last(4), test); };
    const double before = approach[kLevelsBefore - 1].move;
    const bool moving =
        static_cast<double>(stop.begin - approach.front().begin) <= kLevelsBefore * (rest + 1) &&
        !std::isnan(stop.move + before);
    const bool settles =
        std::abs(stop.move) <= slight &&
        (coarse ? all_moves([&](const Level& one) { return one.move * before > 0; })
                : std::abs(before) <= 4 * slight);
    const bool ramp = all_moves(
        [&](const Level& one) { return &one == &stop || std::abs(one.move / before - 1) < 1e-3; });
    if (!moving || settles || ramp || inputs.rest_during(column, level) ||
        all_moves([&](const Level& one) { return inputs.explain_jump(column, one, 1.1); })) {
      continue;
    }
    mark(grid.columns[column], stop, Fault::frozen, stop.begin + 1);
    if (corrected) mark(grid.columns[column], level, Fault::frozen);
  }
}

// How many observations jump in one row, for no cause, and carry on from there.
struct Votes {
  int unusual = 0;
  int extreme = 0;
};

// Returns whether the observation moves often enough to have a vote.
bool vote_on_jumps(const Grid& grid, int column, bool angle, Inputs& inputs,
                   std::map<std::int64_t, Votes>& votes) {
  constexpr std::int64_t kMovesToJudge = 100;
  const Levels levels = levels_of(grid, column);
  const auto size = [&](const Level& level) {
    return std::abs(angle ? wrap_angle(level.move) : level.move);
  };
  const double usual = quantile_of(levels, 0.95, size, kMovesToJudge);
  if (std::isnan(usual) || 10 * std::ssize(levels) < grid.rows()) return false;
  const auto [low, high] = std::ranges::minmax(levels, {}, &Level::value);
  const double extreme = std::max(3 * usual, 0.05 * (high.value - low.value));
  std::vector<const Level*> jumps;
  for (std::size_t i = 1; i + 1 < levels.size(); ++i) {
    const double jump = size(levels[i]);
    if (!(jump > usual / 2 && jump > 4 * std::max(size(levels[i - 1]), size(levels[i + 1]))) ||
        levels[i - 1].end != levels[i].begin || inputs.explain_jump(column, levels[i])) {
      continue;
    }
    jumps.push_back(&levels[i]);
  }
  // Sunshine, say, makes large moves of every shape, and some of them stand alone by chance.
  const auto is_extreme = [&](const Level& level) { return size(level) > extreme; };
  const bool calm =
      3 * std::ranges::count_if(jumps, [&](const Level* jump) { return is_extreme(*jump); }) >=
      2 * std::ranges::count_if(levels, is_extreme);
  for (const Level* jump : jumps) {
    ++votes[jump->begin].unusual;
    votes[jump->begin].extreme += calm && is_extreme(*jump) ? 1 : 0;
  }
  return true;
}

// Runs that were put end to end: again and again, most observations jump in the same row.
void cut_resets(Grid& grid, Reading& reading, Inputs& inputs) {
  constexpr std::size_t kLeastResets = 3;
  const int observations = static_cast<int>(reading.options.observations.size());
  std::map<std::int64_t, Votes> votes;
  int voters = 0;
  for (int column = 0; column < observations; ++column) {
    const VariableOptions& variable = reading.wanted[column].options;
    if (variable.valid || vote_on_jumps(grid, column, variable.angle, inputs, votes)) ++voters;
  }
  std::erase_if(votes, [&](const auto& vote) {
    const auto [unusual, extreme] = vote.second;
    return extreme == 0 || 2 * unusual < voters + (extreme > 1 ? 0 : 1);
  });
  if (votes.size() < kLeastResets) return;
  for (const auto& [row, count] : votes) grid.links[row] = Link::reset;
  const auto [file, row] = reading.place_of(grid.columns[0][votes.begin()->first].origin);
  reading.logs.notes.push_back(fmt::format(
      "{}: {} jumps {} times with no cause in the log, first in row {}. Each was taken as a reset, "
      "and ends an episode. A column in data.episode would mark them all.",
      file, observations == 1 ? reading.wanted[0].options.name : "the state", votes.size(), row));
}

}  // namespace

void screen_grid(Grid& grid, Reading& reading) {
  std::vector<int> judged;
  for (int column = 0; column < std::ssize(reading.wanted); ++column) {
    const Wanted& wanted = reading.wanted[column];
    if (wanted.is_variable() && !wanted.options.valid && !grid.simulated) judged.push_back(column);
  }
  for (const int column : judged) {
    const Wanted& wanted = reading.wanted[column];
    if (wanted.use == Use::action) mark_outlying_actions(grid, column, wanted.options);
  }
  Inputs inputs(grid, reading);
  std::vector<LevelCount> counts(std::ranges::count_if(
      reading.wanted, [](const Wanted& one) { return one.use < Use::action; }));
  for (int column = 0; column < std::ssize(counts); ++column)
    counts[column] = count_levels(grid, column);
  if (!grid.simulated)
    find_slow_observations(grid, reading, inputs,
                           std::span(counts).first(reading.options.observations.size()));
  for (const int column : judged) {
    const Wanted& wanted = reading.wanted[column];
    if (wanted.use == Use::action) continue;
    // Spikes may have cut a long rest into short ones.
    const bool marked = !wanted.options.angle && mark_excursions(grid, column, wanted.use, inputs);
    if (marked || counts[column].longest > kLongRest) mark_frozen(grid, column, inputs);
  }
  if (!grid.marks_episodes) cut_resets(grid, reading, inputs);
}

}  // namespace inlier::data
