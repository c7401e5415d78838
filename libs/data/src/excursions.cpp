// A failed reading is not reached the way real values are: the column jumps to it, by far more than
// it ever moves, and jumps back. Saturation is reached by degrees, a step does not come back, and a
// switch jumps no further than it always does.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <set>

#include "levels.hpp"
#include "screen.hpp"

namespace inlier::data {
namespace {

constexpr std::int64_t kBriefRows = 3;
constexpr std::int64_t kMovesToJudge = 30;

// Real equipment is often driven to exactly these.
bool is_off_or_full(double value) { return value == 0 || value == 1 || value == 100; }

bool has_many_values(const Levels& levels, std::size_t many) {
  std::set<double> values;
  return std::ranges::any_of(levels, [&](const Level& level) {
    values.insert(level.value);
    return values.size() >= many;
  });
}

struct Range {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  // How far outside `value` lies, in widths of the range.
  [[nodiscard]] double beyond(double value) const {
    return std::max(low - value, value - high) / (high - low);
  }
};

// Levels [first, last] that the column jumps to or from, on so many `sides`.
struct Excursion {
  std::size_t first;
  std::size_t last;
  int sides;
};

class Excursions {
 public:
  Excursions(Grid& grid, int column, Use use, Inputs& inputs)
      : grid_(grid),
        column_(column),
        observation_(use == Use::observation),
        inputs_(inputs),
        levels_(levels_of(grid, column)) {
    for (const Level& level : levels_) {
      whole_.add(level.value);
      rows_ += static_cast<double>(level.rows);
    }
  }

  bool mark_all() {
    const double jump = least_jump();
    if (!(jump > 0)) return false;
    const std::vector<Excursion> excursions = find(jump);
    if (excursions.empty()) return false;
    take_stock(excursions);
    // Pulses of all sizes that come this often are the signal itself.
    const auto is_pulse = [&](const Excursion& one) {
      return one.sides == 2 && !is_suspect(levels_[one.first].value);
    };
    const bool pulsed = static_cast<double>(std::ranges::count_if(excursions, is_pulse)) >
                        std::max(3.0, 0.02 * rows_);
    std::vector<std::pair<const Level*, Fault>> faults;
    for (const Excursion& excursion : excursions) {
      for (const Level& level :
           std::span(levels_).subspan(excursion.first, excursion.last - excursion.first + 1)) {
        if (pulsed && level.value != 0 && tally_of(level).levels < 2) continue;
        const Fault fault = judge(excursion, level);
        if (fault != Fault::none && !is_explained(excursion)) faults.emplace_back(&level, fault);
      }
    }
    for (const auto& [level, fault] : faults) mark(grid_.columns[column_], *level, fault);
    return !faults.empty();
  }

 private:
  struct Tally {
    double rows = 0;
    int levels = 0;
    int by_jumps = 0;
  };

  // Where a failed reading that is always the same would lie.
  [[nodiscard]] bool is_suspect(double value) const {
    return value == 0 || value == whole_.low || value == whole_.high;
  }

  // Noise makes large moves, but none that is far larger than the column's whole spread.
  [[nodiscard]] double least_jump() const {
    const auto move = [&](const Level& level) {
      // The level before is the one in front of it in the list.
      const bool ordinary =
          !std::isnan(level.move) && !is_suspect(level.value) && !is_suspect((&level - 1)->value);
      return ordinary ? std::abs(level.move) : NAN;
    };
    const auto value = [&](const Level& level) {
      return is_suspect(level.value) ? NAN : level.value;
    };
    const double spread = quantile_of(levels_, 0.95, value) - quantile_of(levels_, 0.05, value);
    return std::min(10 * quantile_of(levels_, 0.75, move, kMovesToJudge), 2 * spread);
  }

  [[nodiscard]] std::vector<Excursion> find(double jump) const {
    const auto move = [&](std::size_t i) { return i < levels_.size() ? levels_[i].move : NAN; };
    const auto jumps = [&](std::size_t i) { return std::abs(move(i)) > jump; };
    std::vector<Excursion> found;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      std::size_t last = i;
      while (jumps(i) && std::abs(move(last + 1)) <= jump &&
             levels_[last + 1].end - levels_[i].begin <= kBriefRows)
        ++last;
      if (jumps(i) && jumps(last + 1) && move(i) * move(last + 1) < 0) {
        found.push_back({i, last, 2});
      } else if (std::isnan(move(i)) && std::isnan(move(i + 1))) {
        if (levels_[i].rows > kBriefRows) found.push_back({i, i, 0});
      } else if (std::isnan(move(i)) ? jumps(i + 1) && !jumps(i + 2)
                                     : jumps(i) && std::isnan(move(i + 1)) && !jumps(i - 1)) {
        found.push_back({i, i, 1});
      }
    }
    return found;
  }

  void take_stock(const std::vector<Excursion>& excursions) {
    std::vector<bool> away(levels_.size());
    for (const auto& [first, last, sides] : excursions) {
      for (std::size_t i = first; i <= last; ++i) away[i] = true;
    }
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      const Level& level = levels_[i];
      if (!away[i]) body_.add(level.value);
      if (!is_suspect(level.value)) continue;
      Tally& tally = suspects_[level.value];
      tally.rows += static_cast<double>(level.rows);
      ++tally.levels;
      tally.by_jumps += away[i] ? 1 : 0;
    }
    // A tariff or a schedule has a few values, and may well jump between them.
    measured_ = has_many_values(levels_, 12);
  }

  [[nodiscard]] Tally tally_of(const Level& level) const {
    return is_suspect(level.value) ? suspects_.at(level.value) : Tally();
  }

  [[nodiscard]] Fault judge(const Excursion& excursion, const Level& level) const {
    const bool brief = level.rows <= kBriefRows;
    if (!(body_.low < body_.high) || (!brief && !measured_)) return Fault::none;
    const double beyond = body_.beyond(level.value);
    const Tally tally = tally_of(level);
    // Where a value fills much of the log, something is being switched.
    const bool common = tally.rows > (observation_ ? 0.3 : 0.1) * rows_;
    if (level.value == 0) {
      const bool drops = excursion.sides == 2 || (excursion.sides == 1 && beyond > 0.25);
      return drops && !common ? Fault::dropout : Fault::none;
    }
    if (common && is_off_or_full(level.value)) return Fault::none;
    const Fault fault = brief ? Fault::spike : Fault::stuck;
    const bool full_scale = tally.by_jumps >= 2 && 2 * tally.by_jumps > tally.levels;
    if (excursion.sides > 0 && full_scale && beyond > 0 && !common) return fault;
    // Prices and loads do spike, so a disturbance has to go much further.
    const double far = !observation_ || excursion.sides == 0 ? 10
                       : excursion.sides == 1 || common      ? 1
                                                             : 0.5;
    return beyond > far ? fault : Fault::none;
  }

  [[nodiscard]] bool is_explained(const Excursion& excursion) const {
    const Level& level = levels_[excursion.first];
    const bool entered = !std::isnan(level.move);
    if (excursion.sides > 0 &&
        inputs_.explain_jump(column_, entered ? level : levels_[excursion.last + 1]))
      return true;
    // In a shutdown a flow stops with its valve. In an outage, every column reads zero.
    const auto reads_on = [&](const Series& other) {
      return other[level.begin].usable() && other[level.begin].value != 0;
    };
    return level.value == 0 && level.rows > kBriefRows && inputs_.rest_during(column_, level) &&
           std::ranges::any_of(grid_.columns, reads_on);
  }

  Grid& grid_;
  int column_;
  bool observation_;
  Inputs& inputs_;
  Levels levels_;
  double rows_ = 0;
  Range whole_;
  Range body_;  // Of the levels outside all excursions.
  std::map<double, Tally> suspects_;
  bool measured_ = false;
};

// The range of `sorted` without its last few values at either end, grown again over small gaps.
Range body_of(const std::vector<double>& sorted) {
  constexpr double kWidestGap = 0.3;
  std::size_t low = std::max<std::size_t>(3, sorted.size() / 1000);
  std::size_t high = sorted.size() - 1 - low;
  const auto widest = [&] { return kWidestGap * (sorted[high] - sorted[low]); };
  while (true) {
    if (low > 0 && sorted[low] - sorted[low - 1] <= widest()) {
      --low;
    } else if (high + 1 < sorted.size() && sorted[high + 1] - sorted[high] <= widest()) {
      ++high;
    } else {
      break;
    }
  }
  return {sorted[low], sorted[high]};
}

}  // namespace

bool mark_excursions(Grid& grid, int column, Use use, Inputs& inputs) {
  return Excursions(grid, column, use, inputs).mark_all();
}

void mark_outlying_actions(Grid& grid, int column, const VariableOptions& action) {
  constexpr std::size_t kLevelsToJudge = 20;
  const Levels levels = levels_of(grid, column);
  if (levels.size() < kLevelsToJudge) return;
  std::vector<double> sorted(levels.size());
  std::ranges::transform(levels, sorted.begin(), &Level::value);
  hwy::VQSort(sorted.data(), sorted.size(), hwy::SortAscending());
  const Range body = body_of(sorted);
  // Each value counts once here, so that a code stands out at any share.
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  const Range distinct =
      sorted.size() < kLevelsToJudge ? Range{sorted.front(), sorted.back()} : body_of(sorted);
  if (!(body.low < body.high)) return;
  const auto is_inside = [&](std::size_t i) {
    return i < levels.size() && body.beyond(levels[i].value) <= 0;
  };
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Level& level = levels[i];
    if (within_bounds(level.value, action)) continue;
    const double beyond = body.beyond(level.value);
    const bool alone =
        level.rows <= 2 &&
        (beyond > 1 || (!std::isnan(level.move) && is_inside(i - 1) && is_inside(i + 1)));
    const bool extreme = level.value == sorted.front() || level.value == sorted.back();
    if (beyond > 0 && alone) {
      mark(grid.columns[column], level, Fault::lone);
    } else if (extreme && distinct.beyond(level.value) > 1 && !is_off_or_full(level.value)) {
      mark(grid.columns[column], level, Fault::stuck);
    }
  }
}

}  // namespace inlier::data
