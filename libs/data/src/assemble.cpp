#include "assemble.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "actuators.hpp"
#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

// The first fault of each row in the columns that are, or are not, `for_steps`.
std::vector<Fault> faults_of(const Grid& grid, const Reading& reading, bool for_steps) {
  std::vector<Fault> faults(grid.rows());
  for (std::size_t column = 0; column < grid.columns.size(); ++column) {
    const Wanted& wanted = reading.wanted[column];
    if (wanted.use > Use::reward || wanted.spans_step() != for_steps) continue;
    for (std::size_t row = 0; row < faults.size(); ++row) {
      if (faults[row] == Fault::none) faults[row] = grid.columns[column][row].fault;
    }
  }
  return faults;
}

// The rows to keep. Their episodes become the logs' own.
Bulk<std::int32_t> cut_into_episodes(const Grid& grid, Reading& reading) {
  constexpr std::array kCuts = {"gap", "short_step", "step_back",
                                "reset"};  // In the order of Link.
  const std::vector<Fault> of_state = faults_of(grid, reading, false);
  const std::vector<Fault> of_step = faults_of(grid, reading, true);
  Logs& logs = reading.logs;
  std::vector<Episode>& episodes = logs.data.episodes;
  Bulk<std::int32_t> kept;
  kept.reserve(grid.rows());
  bool open = false;  // Whether the last kept row can lead to another.
  for (std::int64_t row = 0; row < grid.rows(); ++row) {
    const Link link = grid.links[row];
    if (open && link >= Link::gap)
      ++logs.cuts[kCuts.at(static_cast<int>(link) - static_cast<int>(Link::gap))];
    const bool continues = open && link == Link::follows;
    // A row without its action can still be the next state of the row before.
    const Fault fault = of_state[row] != Fault::none || continues ? of_state[row] : of_step[row];
    open = false;
    if (grid.excluded[row] || fault != Fault::none) {
      ++logs.dropped[grid.excluded[row] ? kExcluded : reason_for(fault)];
      continue;
    }
    const std::int64_t index = std::ssize(kept);
    if (!continues) episodes.push_back({index, index});
    episodes.back().end = index + 1;
    episodes.back().terminated = grid.terminal[row];
    kept.push_back(static_cast<std::int32_t>(row));
    open = of_step[row] == Fault::none;
  }
  return kept;
}

// Sums about the first value stay exact where a column's offset dwarfs its spread.
class Moments {
 public:
  void add(double value) {
    if (count_++ == 0) origin_ = low_ = high_ = value;
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
    sum_ += value - origin_;
    squares_ += (value - origin_) * (value - origin_);
  }

  [[nodiscard]] Variable variable(const VariableOptions& options) const {
    const double shift = sum_ / count_;
    const double variance = squares_ / count_ - shift * shift;
    return {options.name, options.angle,   low_,
            high_,        origin_ + shift, variance > 0 ? std::sqrt(variance) : 1};
  }

 private:
  double count_ = 0;
  double origin_ = 0;
  double low_ = 0;
  double high_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

// Copies the kept rows into `data`, and returns each variable's float64 statistics.
std::vector<Variable> copy_rows(const Grid& grid, const Bulk<std::int32_t>& kept,
                                const std::vector<Wanted>& wanted, Dataset& data) {
  const auto width = std::ranges::count_if(wanted, &Wanted::is_variable);
  const auto observations = std::ranges::count(wanted, Use::observation, &Wanted::use);
  const bool rewarded = std::ranges::count(wanted, Use::reward, &Wanted::use) > 0;
  data.rows.resize(std::ssize(kept), width);
  data.rewards.resize(rewarded ? data.rows.rows() : 0);
  std::vector<Moments> moments(width);
  for (std::int64_t to = 0; to < std::ssize(kept); ++to) {
    for (int column = 0; column < width; ++column) {
      const Sample& sample = grid.columns[column][kept[to]];
      // An episode's last action belongs to no transition, so a missing one may be anything.
      if (!sample.usable()) {
        data.rows(to, column) = data.rows(to - 1, column);
        continue;
      }
      double value = sample.value - wanted[column].options.offset;
      if (wanted[column].options.angle) value = wrap_angle(value);
      moments[column].add(value);
      data.rows(to, column) = static_cast<float>(value);
      if (!sample.stale) continue;
      if (data.stale.size() == 0) data.stale.setZero(data.rows.rows(), observations);
      data.stale(to, column) = 1;
    }
    if (rewarded) {
      const Sample& reward = grid.columns[width][kept[to]];
      data.rewards[to] = reward.usable() ? static_cast<float>(reward.value) : data.rewards[to - 1];
    }
  }
  std::vector<Variable> logged(width);
  for (int i = 0; i < width; ++i) {
    logged[i] = moments[i].variable(wanted[i].options);
    logged[i].unit = wanted[i].options.unit.value_or(wanted[i].unit);
  }
  return logged;
}

[[noreturn]] void refuse_without_transitions(const std::string& file, const Logs& logs) {
  std::string causes;
  for (const auto& [reason, count] : logs.dropped) {
    causes += fmt::format(" {} dropped as {}.", counted(count, "row"), reason);
  }
  throw InputError(
      "{}: too few rows: no two usable ones follow each other in one episode.{} Log more, and "
      "sort the rows by episode, then time.",
      file, causes);
}

}  // namespace

void assemble(const Grid& grid, Reading& reading) {
  Logs& logs = reading.logs;
  Dataset& data = logs.data;
  const Bulk<std::int32_t> kept = cut_into_episodes(grid, reading);
  if (kept.size() == data.episodes.size())
    refuse_without_transitions(reading.files.begin()->second, logs);
  require_within("data.files", std::ssize(data.episodes), "episodes", kMostEpisodes);

  logs.logged = copy_rows(grid, kept, reading.wanted, data);
  for (int column = 0; column < std::ssize(logs.logged); ++column) {
    const Wanted& wanted = reading.wanted[column];
    const Variable& variable = logs.logged[column];
    if (variable.low == variable.high) {
      logs.notes.push_back(
          fmt::format("{} is constant in the logs, at {:.6g}.", variable.name, variable.low));
    }
    if (wanted.use == Use::observation) {
      data.spec.observations.push_back(variable);
    } else if (wanted.use == Use::disturbance) {
      data.spec.disturbances.push_back(variable);
    } else {
      logs.actuators.push_back(actuator_of(variable, column, reading));
    }
  }
  data.spec.actions = Spec{.actions = logs.actuators}.plant().actions;
}

}  // namespace inlier::data
