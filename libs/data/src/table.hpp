#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "bulk.hpp"
#include "source.hpp"

// The one model under all layouts: a tag is a series of timed samples.
namespace inlier::data {

/// Why a sample cannot be used.
enum class Fault : std::uint8_t {
  none,
  absent,    ///< There is no sample, so an earlier one may still hold.
  failed,    ///< There is one, and it is no number.
  quality,   ///< Its quality column calls it bad.
  invalid,   ///< It is outside the variable's `valid`.
  sentinel,  ///< A usual code for no reading, such as -9999.
  stuck,     ///< Any other value that serves as one.
  lone,
  dropout,
  spike,
  frozen,
};

struct Sample {
  double value = NAN;       ///< In the log's own units.
  std::int32_t origin = 0;  ///< Its row, counted through all the files that were read.
  Fault fault = Fault::absent;
  bool stale = false;      ///< It only repeats a slow observation.
  std::uint16_t word = 0;  ///< As in its Column, until that is settled.

  [[nodiscard]] bool usable() const { return fault == Fault::none; }
};
using Series = Bulk<Sample>;

/// What a series is read for. `data.where` takes some as numbers, and others as words.
enum class Use : std::uint8_t { observation, disturbance, action, reward, condition, word };

struct Wanted {
  VariableOptions options;
  Use use = Use::observation;
  std::string unit;            ///< The one that the logs show.
  std::vector<double> levels;  ///< An action's, where its file declares them.
  std::vector<double> stored;  ///< Some of an action's values, as they were before resampling.

  [[nodiscard]] bool is_variable() const { return use <= Use::action; }
  /// Whether a value belongs to the step that follows it, and not to an instant.
  [[nodiscard]] bool spans_step() const { return use == Use::action || use == Use::reward; }
};

/// The series of one file that share their times: all of a wide table's, or a single tag.
struct Table {
  std::string file;
  std::map<int, Series> series;  ///< By their place among the wanted.
  Bulk<double> time;             ///< Seconds, or the row's number if not `timed`. NaN if unknown.
  Bulk<double> episode;          ///< This and the next are empty where the file has none.
  Bulk<double> terminal;
  std::vector<Flaw> flaws;
  bool timed = true;
  bool simulated = false;  ///< It is in a format of RL's, whose values come from no sensor.
  bool joined = false;     ///< Its file is not in data.files.
  std::int64_t part = 0;   ///< The same for the tables of one file, or of one episode in it.
  double until = NAN;      ///< The last time in that part.
  Basis basis = Basis::number;
  std::string open_zone;  ///< A zone's name in the times that leaves their offset open.

  [[nodiscard]] std::int64_t rows() const { return std::ssize(flaws); }
  /// Whether neither the episode column nor a terminal row separates two neighbouring rows.
  [[nodiscard]] bool same_episode(std::int64_t before, std::int64_t row) const {
    return (episode.empty() || episode[before] == episode[row]) && !is_terminal(before);
  }
  [[nodiscard]] bool is_terminal(std::int64_t row) const {
    return !terminal.empty() && std::abs(terminal[row]) > 0;
  }
  /// Whether a row holds the same values as another, missing ones included.
  [[nodiscard]] bool same_values(std::int64_t a, std::int64_t b) const;

  /// Keeps these rows, in this order.
  void take(const std::vector<std::int64_t>& rows);
  /// Rows of equal times keep their order, and those with no time come first.
  void sort_by_time();
};

}  // namespace inlier::data
