#include <algorithm>
#include <array>

#include "screen.hpp"

namespace inlier::data {
namespace {

constexpr std::int64_t kRollovers = 3;

// All nines, as in -9999 or 999.9, or the end of an integer's or a float's range.
bool looks_like_a_code(double value) {
  if (value > -99 && value < 999) return false;
  const double size = std::abs(value);
  constexpr std::array kEnds = {3276.7,  3276.8,       6553.5,       32767.0,     32768.0,
                                65535.0, 2147483647.0, 2147483648.0, 4294967295.0};
  const auto is = [&](double code) { return std::abs(size / code - 1) < 1e-7; };
  if (size >= 1e30 || std::ranges::any_of(kEnds, is)) return true;
  double power = 100;
  while (power < size) power *= 10;
  return is(power - 1) || is(power - 0.1) || is(power - 0.01);
}

// A code counts however often it comes, if it lies far outside all other values.
void mark_codes(std::span<Series* const> parts, const VariableOptions& variable) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  std::vector<Sample*> codes;
  for (Series* part : parts) {
    for (Sample& sample : *part) {
      if (!sample.usable()) continue;
      if (looks_like_a_code(sample.value)) {
        codes.push_back(&sample);
      } else {
        low = std::min(low, sample.value);
        high = std::max(high, sample.value);
      }
    }
  }
  if (low > high) return;
  for (Sample* code : codes) {
    const double gap = std::max(low - code->value, code->value - high);
    // A switch may be logged as 0 and its converter's full scale.
    const bool position = low == high && code->value > 0;
    if (gap > std::max(high - low, std::abs(code->value) / 10) && !position &&
        !within_bounds(code->value, variable)) {
      code->fault = Fault::sentinel;
    }
  }
}

void mark_invalid(std::span<Series* const> parts, std::pair<double, double> valid) {
  for (Series* part : parts) {
    for (Sample& sample : *part) {
      if (sample.usable() && (sample.value < valid.first || sample.value > valid.second))
        sample.fault = Fault::invalid;
    }
  }
}

// A plant that warms up throughout a log also only grows, so it takes a second, ordinary
// observation to be sure.
void refuse_counters(const std::vector<Table>& tables, Reading& reading) {
  constexpr std::int64_t kRisesToJudge = 200;
  std::vector<Growth> growths;
  bool ordinary = false;
  for (int index = 0; reading.wanted[index].use < Use::action; ++index) {
    const Growth& growth = growths.emplace_back(growth_of(tables, index));
    ordinary =
        ordinary || (reading.wanted[index].use == Use::observation && growth.falls > kRollovers);
  }
  for (int index = 0; index < std::ssize(growths); ++index) {
    const Growth& growth = growths[index];
    const VariableOptions& variable = reading.wanted[index].options;
    // The hour of the day starts again too, and belongs in a state.
    if (variable.valid || variable.angle || !growth.counts(kRisesToJudge) ||
        (growth.steady && growth.falls > 0))
      continue;
    const std::string finding = fmt::format(
        "{} only grows, as a counter does, so the plant will soon leave the logged range for good. "
        R"(Leave it out, or log its rate in its place. If it is a state, give it a "valid" range.)",
        variable.name);
    if (ordinary && !growth.steady && growth.falls <= kRollovers)
      throw UnusableVariable(variable.name, "data: " + finding);
    reading.logs.notes.push_back(finding);
  }
}

}  // namespace

bool within_bounds(double value, const VariableOptions& action) {
  const double seen = value - action.offset;
  if (action.off == seen || std::ranges::count(action.levels, seen) > 0) return true;
  return action.min && action.max && seen >= *action.min && seen <= *action.max;
}

void screen_samples(std::vector<Table>& tables, Reading& reading) {
  std::vector<std::vector<Series*>> parts(reading.wanted.size());
  for (Table& table : tables) {
    for (auto& [index, series] : table.series) parts[index].push_back(&series);
  }
  const bool learning = reading.purpose == Purpose::learning;
  for (int index = 0; index < std::ssize(parts); ++index) {
    const Wanted& wanted = reading.wanted[index];
    if (wanted.options.valid) {
      mark_invalid(parts[index], *wanted.options.valid);
    } else if (learning && wanted.is_variable()) {
      mark_codes(parts[index], wanted.options);
    }
    reading.name_faults(index, parts[index], {Fault::quality, Fault::invalid, Fault::sentinel});
  }
  if (learning) refuse_counters(tables, reading);
}

Growth growth_of(std::span<const Table> tables, int index) {
  Growth growth;
  double before = NAN;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double highest_landing = -HUGE_VAL;
  double last_rise = NAN;
  std::int64_t steps = 0;
  std::int64_t equal_rises = 0;
  std::int64_t rows = 0;
  for (const Table& table : tables) rows += table.series.contains(index) ? table.rows() : 0;
  for (const Table& table : tables) {
    const auto series = table.series.find(index);
    if (series == table.series.end()) continue;
    for (std::int64_t row = 0, last = -1; row < table.rows(); ++row) {
      if (!series->second[row].usable()) continue;
      const double value = series->second[row].value;
      low = std::min(low, value);
      high = std::max(high, value);
      ++steps;
      if (value < before) {
        if (++growth.falls > rows / Growth::kRisesToAFall + kRollovers) return growth;
        highest_landing = std::max(highest_landing, value);
        growth.restarts = growth.restarts || last < 0 || !table.same_episode(last, row);
      } else if (value > before) {
        ++growth.rises;
        equal_rises += std::abs((value - before) / last_rise - 1) < 1e-3 ? 1 : 0;
        last_rise = value - before;
      }
      before = value;
      last = row;
    }
  }
  growth.falls_to_start = highest_landing <= low + 0.1 * (high - low);
  growth.steady = 10 * equal_rises >= 8 * steps;
  return growth;
}

}  // namespace inlier::data
