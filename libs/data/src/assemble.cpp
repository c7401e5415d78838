#include "assemble.hpp"

#include <algorithm>
#include <cmath>

#include "limits.hpp"
#include "text.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

enum class Content : std::uint8_t { whole, state_only, nothing };

std::vector<Content> contents_of(const Table& table, int states) {
  std::vector<Content> contents(table.rows(), Content::whole);
  const auto mark = [&](const std::vector<double>& column, Content where_missing) {
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (std::isnan(column[row])) contents[row] = std::max(contents[row], where_missing);
    }
  };
  for (int column = 0; column < std::ssize(table.values); ++column) {
    mark(table.values[column], column < states ? Content::nothing : Content::state_only);
  }
  mark(table.episode, Content::nothing);
  mark(table.terminal, Content::nothing);
  return contents;
}

// Why a step of so many intervals is no transition; null if it is one.
const char* cut_by(double intervals) {
  if (intervals < 0) return "step_back";
  if (intervals >= kGap) return "gap";
  return intervals <= 2 - kGap ? "short_step" : nullptr;
}

// The rows of `table` to keep. Their episodes are appended to the logs' own.
std::vector<std::int64_t> cut_into_episodes(const Table& table, int states, Logs& logs) {
  const std::vector<Content> contents = contents_of(table, states);
  std::vector<Episode>& episodes = logs.data.episodes;
  const bool timed = !table.time.empty();
  std::vector<std::int64_t> kept;
  bool open = false;  // Whether the last kept row can lead to another.
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const bool follows = !kept.empty() && table.same_episode(kept.back(), row);
    const double step = timed && follows ? table.time[row] - table.time[kept.back()] : NAN;
    const auto drop = [&](const char* reason) {
      ++logs.dropped[reason];
      open = false;
    };
    if (table.flaws[row] != Flaw::none || (timed && std::isnan(table.time[row]))) {
      drop(reason_without_time(table.flaws[row]));
    } else if (step == 0 && table.same_values(kept.back(), row)) {
      ++logs.dropped["duplicate"];
    } else if (step == 0) {
      drop("repeated_time");
    } else {
      const char* cut = timed && open && follows ? cut_by(step / logs.data.interval) : nullptr;
      if (cut != nullptr) ++logs.cuts[cut];
      const bool continues = open && follows && cut == nullptr;
      // A row without its action can still be the next state of the row before.
      if (contents[row] > (continues ? Content::state_only : Content::whole)) {
        drop("missing_value");
        continue;
      }
      const std::int64_t index = episodes.empty() ? 0 : episodes.back().end;
      if (!continues) episodes.push_back({index, index});
      episodes.back().end = index + 1;
      episodes.back().terminated = table.is_terminal(row);
      kept.push_back(row);
      open = contents[row] == Content::whole;
    }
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
std::vector<Variable> copy_rows(std::vector<Table>& tables,
                                const std::vector<std::vector<std::int64_t>>& kept,
                                const std::vector<VariableOptions>& variables, Dataset& data) {
  const auto width = std::ssize(variables);
  const bool rewarded = std::ssize(tables.front().values) > width;
  data.rows.resize(data.episodes.back().end, width);
  data.rewards.resize(rewarded ? data.rows.rows() : 0);
  std::vector<Moments> moments(width);
  std::int64_t to = 0;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    for (const std::int64_t from : kept[i]) {
      for (int column = 0; column < width; ++column) {
        double value = tables[i].values[column][from];
        // An episode's last action belongs to no transition, so a missing one may be anything.
        if (std::isnan(value)) {
          data.rows(to, column) = data.rows(to - 1, column);
          continue;
        }
        if (variables[column].angle) value = wrap_angle(value);
        moments[column].add(value);
        data.rows(to, column) = static_cast<float>(value);
      }
      if (rewarded) {
        const double reward = tables[i].values[width][from];
        data.rewards[to] = std::isnan(reward) ? data.rewards[to - 1] : static_cast<float>(reward);
      }
      ++to;
    }
    tables[i] = {};
  }
  std::vector<Variable> logged(width);
  for (int i = 0; i < width; ++i) logged[i] = moments[i].variable(variables[i]);
  return logged;
}

Variable bounded(Variable action, const VariableOptions& given, std::vector<std::string>& notes) {
  const double low = given.min.value_or(action.low);
  const double high = given.max.value_or(action.high);
  const std::string range = fmt::format("{:.6g} to {:.6g}", action.low, action.high);
  if (low > action.high || high < action.low) {
    throw InputError("data.actions: '{}' was logged from {}, outside its min and max. Check units.",
                     action.name, range);
  }
  const double slack = 0.01 * (high - low);
  if (action.low < low - slack || action.high > high + slack) {
    notes.push_back(fmt::format(
        "{} was logged from {}, beyond its bounds; the policy keeps to them.", action.name, range));
  }
  if (action.low > low + slack || action.high < high - slack) {
    notes.push_back(fmt::format(
        "{} may range from {:.6g} to {:.6g}, but the policy keeps to the logged range, {}.",
        action.name, low, high, range));
  }
  action.low = std::max(action.low, low);
  action.high = std::min(action.high, high);
  return action;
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

const char* reason_without_time(Flaw flaw) {
  if (flaw == Flaw::none) return "unreadable_time";
  return flaw == Flaw::summary ? "summary_row" : "wrong_cell_count";
}

void assemble(std::vector<Table> tables, const DataOptions& options, Logs& logs) {
  const auto states = static_cast<int>(options.observations.size() + options.disturbances.size());
  Dataset& data = logs.data;
  std::vector<std::vector<std::int64_t>> kept;
  kept.reserve(tables.size());
  for (const Table& table : tables) kept.push_back(cut_into_episodes(table, states, logs));
  if (data.episodes.empty() || data.episodes.back().end == std::ssize(data.episodes)) {
    refuse_without_transitions(tables.front().file, logs);
  }
  require_within("data.files", std::ssize(data.episodes), "episodes", kMostEpisodes);

  const std::vector<VariableOptions> variables = options.variables();
  logs.logged = copy_rows(tables, kept, variables, data);
  for (int column = 0; column < std::ssize(variables); ++column) {
    const Variable& variable = logs.logged[column];
    if (variable.low == variable.high) {
      logs.notes.push_back(
          fmt::format("{} is constant in the logs, at {:.6g}.", variable.name, variable.low));
    }
    if (column < std::ssize(options.observations)) {
      data.spec.observations.push_back(variable);
    } else if (column < states) {
      data.spec.disturbances.push_back(variable);
    } else {
      data.spec.actions.push_back(bounded(variable, variables[column], logs.notes));
    }
  }
}

}  // namespace inlier::data
