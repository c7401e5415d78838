#include "grid.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "hold.hpp"
#include "text.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

// A variable's cadence, in the largest table that holds it.
struct Candidate {
  int index;
  const Table* table = nullptr;
  Cadence cadence;
};

std::vector<Candidate> candidates_of(const std::vector<Table>& tables, const Reading& reading) {
  std::vector<Candidate> candidates;
  for (int index = 0; index < std::ssize(reading.wanted) && reading.wanted[index].is_variable();
       ++index) {
    candidates.push_back({index});
  }
  for (const Table& table : tables) {
    for (const auto& [index, series] : table.series) {
      if (index >= std::ssize(candidates)) continue;
      const Table*& largest = candidates[index].table;
      if (largest == nullptr || table.rows() > largest->rows()) largest = &table;
    }
  }
  for (Candidate& one : candidates)
    one.cadence = cadence_of(*one.table, one.index, reading.wanted[one.index]);
  return candidates;
}

// The observations set the pace. Any series at that pace may lead, if it does so more plainly.
int choose_lead(const std::vector<Candidate>& candidates, int observations) {
  const auto scan = [](const Candidate& one) {
    return one.cadence.scan > 0 ? one.cadence.scan : HUGE_VAL;
  };
  const Candidate& fastest =
      *std::ranges::min_element(std::span(candidates).first(observations), {}, scan);
  double pace = scan(fastest);
  // One that seldom changes hides its scans.
  if (fastest.cadence.on_change && !fastest.cadence.regular) {
    for (const Candidate& one : candidates) {
      if (one.cadence.regular) pace = std::min(pace, scan(one));
    }
  }
  const auto merit = [&](const Candidate& one) {
    const bool keeps_pace =
        (one.index < observations || one.cadence.regular) && std::abs(scan(one) / pace - 1) <= 0.1;
    return std::tuple(!one.table->episode.empty() || !one.table->terminal.empty(), keeps_pace,
                      keeps_pace && !one.table->joined, keeps_pace && !one.cadence.on_change);
  };
  return std::ranges::max_element(candidates, {}, merit)->index;
}

// The interval for logs whose own rows cannot serve, with a note on why.
std::optional<double> interval_if_uneven(const std::vector<Table>& scans, const Cadence& cadence,
                                         std::vector<std::string>& notes) {
  if (cadence.on_change && !cadence.even && cadence.step > 0) {
    notes.emplace_back("The values are stored on change, at no fixed period.");
    return rounded(cadence.step, 2);
  }
  if (const std::optional<double> slowest = slowest_rate(scans)) {
    notes.emplace_back("The files are logged at different rates.");
    return slowest;
  }
  const std::optional<double> bridging = cadence.even ? std::nullopt : bridging_interval(scans);
  if (bridging) notes.emplace_back("The sampling is uneven.");
  return bridging;
}

class Gridder {
 public:
  Gridder(std::vector<Table> tables, Reading& reading)
      : tables_(std::move(tables)), reading_(reading) {
    const std::vector<Candidate> candidates = candidates_of(tables_, reading);
    const int lead = choose_lead(candidates, static_cast<int>(reading.options.observations.size()));
    // A series from elsewhere that is faster than the lead justifies a shorter interval.
    double fastest_other = HUGE_VAL;
    for (const Candidate& one : candidates) {
      if (one.cadence.regular && one.cadence.scan < 0.9 * candidates[lead].cadence.scan) {
        fastest_other = std::min(fastest_other, one.cadence.scan);
      }
    }
    std::vector<Table> scans;
    for (Table& table : tables_) {
      if (!table.series.contains(lead)) continue;
      // A small table cannot show how it was stored.
      Cadence cadence = cadence_of(table, lead, reading.wanted[lead]);
      if (candidates[lead].cadence.on_change && table.series.size() == 1)
        cadence = candidates[lead].cadence;
      if (!cadence.on_change) require_real_rows(table, std::min(cadence.scan, fastest_other));
      leads_.push_back(&table);
      instants_.push_back(each_scan(table, lead, cadence));
      const Table& rows = instants_.back().table;
      if (rows.timed && !reading.options.interval)
        scans.push_back({rows.file, {}, rows.time, rows.episode, rows.terminal, rows.flaws});
    }
    interval_ = reading.options.interval;
    if (!interval_ && leads_.front()->timed) {
      interval_ = interval_if_uneven(scans, candidates[lead].cadence, reading.logs.notes);
    }
    if (interval_) resample();
  }

  // One table for each that leads, with every wanted series.
  std::vector<Table> fill() && {
    for (int index = 0; index < std::ssize(reading_.wanted); ++index) fill_in(index);
    std::vector<Table> filled;
    filled.reserve(instants_.size());
    for (Instants& instants : instants_) filled.push_back(std::move(instants.table));
    if (left_over_ > 0) reading_.logs.dropped["no_row_to_join"] += left_over_;
    reading_.logs.data.interval = interval_              ? *interval_
                                  : filled.front().timed ? common_interval(filled)
                                                         : 0;
    return filled;
  }

 private:
  void require_real_rows(const Table& table, double scan) const {
    const std::optional<double>& interval = reading_.options.interval;
    if (!interval || *interval >= 0.9 * scan) return;
    throw InputError(
        "data.interval: {:g} s is shorter than the {:.3g} s between the rows of {}, and would "
        "invent values. Make it at least that long.",
        *interval, scan, table.file);
  }

  void resample() {
    std::int64_t rows = 0;
    for (Instants& instants : instants_) {
      rows += instants.table.rows();
      instants = each_interval(instants, *interval_, reading_.logs);
    }
    reading_.logs.notes.push_back(
        fmt::format("{} rows were resampled to one every {:g} s.", rows, *interval_));
  }

  // Whether two leading tables cover the same times, as experiments that each start at 0 do.
  [[nodiscard]] bool leads_overlap() const {
    std::vector<std::pair<double, double>> spans;
    for (const Instants& instants : instants_) {
      auto& [from, to] = spans.emplace_back(HUGE_VAL, -HUGE_VAL);
      for (const double time : instants.table.time) {
        from = std::fmin(from, time);
        to = std::fmax(to, time);
      }
    }
    std::ranges::sort(spans);
    const auto overlap = [](const auto& a, const auto& b) { return b.first < a.second; };
    return std::ranges::adjacent_find(spans, overlap) != spans.end();
  }

  void fill_in(int index) {
    const Wanted& wanted = reading_.wanted[index];
    std::vector<std::size_t> lacking;
    for (std::size_t i = 0; i < leads_.size(); ++i) {
      const auto own = leads_[i]->series.find(index);
      if (own == leads_[i]->series.end()) {
        lacking.push_back(i);
        continue;
      }
      const auto& logged = instants_[i].logged;
      const bool as_logged = std::ssize(logged) == leads_[i]->rows() &&
                             std::ranges::count(logged, -1) == 0 &&
                             std::ranges::count(own->second, Fault::absent, &Sample::fault) == 0;
      instants_[i].table.series[index] =
          as_logged ? std::move(own->second)
                    : held_at(instants_[i], *leads_[i], true, index, wanted,
                              cadence_of(*leads_[i], index, wanted));
      // An empty series stays, to show that the table is a wide one.
      own->second = Series();
    }
    if (lacking.empty()) return;
    // A value stored on change carries over from the file before, unless times repeat.
    const bool apart = leads_overlap();
    std::map<std::int64_t, std::vector<std::size_t>> groups;
    std::map<std::int64_t, std::vector<Table*>> holders;
    for (Table& table : tables_) {
      if (table.series.contains(index) && !is_lead(table)) {
        holders[apart && !table.joined ? table.part : -1].push_back(&table);
      }
    }
    for (const std::size_t i : lacking) {
      groups[holders.contains(leads_[i]->part) ? leads_[i]->part : -1].push_back(i);
    }
    for (const auto& [part, group] : groups) join(index, holders[part], group);
  }

  [[nodiscard]] bool is_lead(const Table& table) const {
    return std::ranges::binary_search(leads_, &table);
  }

  void join(int index, const std::vector<Table*>& holders, const std::vector<std::size_t>& group) {
    const Wanted& wanted = reading_.wanted[index];
    if (holders.empty()) {
      throw UnusableVariable(wanted.options.name,
                             fmt::format("{}: some of its rows lack {}, which no other file "
                                         "supplies for them. Export it for all.",
                                         leads_[group.front()]->file, shown(wanted.options.name)));
    }
    const Table other = merged(holders, index);
    const Cadence cadence = cadence_of(other, index, wanted);
    std::int64_t rows = 0;
    std::int64_t matched = 0;
    for (const std::size_t i : group) {
      const Series& series = instants_[i].table.series[index] =
          held_at(instants_[i], other, false, index, wanted, cadence);
      rows += std::ssize(series);
      matched += std::ssize(series) - std::ranges::count(series, Fault::absent, &Sample::fault);
    }
    if (2 * matched <= std::min(rows, other.rows())) {
      throw UnusableVariable(
          wanted.options.name,
          fmt::format(
              "{}: only {} of the {} rows of {} find a value of {} at their time here. Check the "
              "period and the time zone.",
              other.file, matched, rows, leads_[group.front()]->file, shown(wanted.options.name)));
    }
    if (other.joined && !interval_ &&
        std::abs(cadence.step / instants_[group.front()].step - 1) <= kJitter) {
      left_over_ = std::max(left_over_, other.rows() - matched);
    }
  }

  std::vector<Table> tables_;
  Reading& reading_;
  std::vector<Table*> leads_;       // Those that hold the leading series, in order.
  std::vector<Instants> instants_;  // One for each of those.
  std::optional<double> interval_;  // If resampled.
  std::int64_t left_over_ = 0;
};

Link link_by(double intervals) {
  if (intervals < 0) return Link::step_back;
  if (intervals >= kGap) return Link::gap;
  return intervals <= 2 - kGap ? Link::short_step : Link::follows;
}

// Appends the rows of `table` that have a place of their own in time.
void append(Grid& grid, Table table, Logs& logs) {
  std::vector<bool> is_kept(table.rows());
  const std::int64_t rows_before = grid.rows();
  std::int64_t last = -1;
  bool lost = false;  // A row was dropped since the last that was kept.
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const bool follows = last >= 0 && table.same_episode(last, row);
    const double step = follows ? table.time[row] - table.time[last] : NAN;
    const auto lacks = [&](const Bulk<double>& column) {
      return !column.empty() && std::isnan(column[row]);
    };
    const char* const reason = lacks(table.time) ? reason_without_time(table.flaws[row])
                               : lacks(table.episode) || lacks(table.terminal)
                                   ? reason_for(Fault::absent)
                               : step == 0 ? "repeated_time"
                                           : nullptr;
    if (step == 0 && table.same_values(last, row)) {
      ++logs.dropped["duplicate"];
    } else if (reason != nullptr) {
      ++logs.dropped[reason];
      lost = true;
    } else {
      grid.links.push_back(!follows      ? Link::starts
                           : lost        ? Link::after_loss
                           : table.timed ? link_by(step / logs.data.interval)
                                         : Link::follows);
      grid.terminal.push_back(table.is_terminal(row));
      is_kept[last = row] = true;
      lost = false;
    }
  }
  if (grid.rows() - rows_before < table.rows()) {
    std::vector<std::int64_t> kept;
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      if (is_kept[row]) kept.push_back(row);
    }
    table.take(kept);
  }
  if (table.timed) grid.time.insert(grid.time.end(), table.time.begin(), table.time.end());
  for (auto& [index, series] : table.series) {
    Series& column = grid.columns[index];
    if (column.empty()) {
      column = std::move(series);
    } else {
      column.insert(column.end(), series.begin(), series.end());
    }
  }
}

}  // namespace

Grid on_grid(std::vector<Table> tables, Reading& reading) {
  Grid grid{.columns = std::vector<Series>(reading.wanted.size())};
  grid.simulated = std::ranges::all_of(tables, &Table::simulated);
  grid.basis = std::ranges::max_element(tables, {}, &Table::basis)->basis;
  grid.marks_episodes =
      std::ranges::any_of(tables, [](const Table& table) { return !table.episode.empty(); });
  std::vector<Table> filled = Gridder(std::move(tables), reading).fill();
  for (Table& table : filled) append(grid, std::move(table), reading.logs);
  grid.excluded.resize(grid.rows());
  return grid;
}

void shift_column(Grid& grid, int column, int rows) {
  if (rows == 0) return;
  const Series before = grid.columns[column];
  for (std::int64_t begin = 0, end = 1; begin < grid.rows(); ++end) {
    if (end < grid.rows() && grid.links[end] == Link::follows) continue;
    for (std::int64_t row = begin; row < end; ++row) {
      const bool within = row - rows >= begin && row - rows < end;
      grid.columns[column][row] =
          within ? before[row - rows] : Sample{.origin = before[row].origin};
    }
    begin = end;
  }
}

}  // namespace inlier::data
