#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "grid.hpp"

// What the tests for faults look at: a column as the values that it takes in turn, and the moves of
// the plant's inputs that could account for them.
namespace inlier::data {

/// Rows [begin, end) in which a column keeps one value.
struct Level {
  std::int32_t begin = 0;
  std::int32_t end = 0;
  std::int32_t rows = 0;  ///< The usable ones.
  double value = 0;
  double move = NAN;  ///< From the level before; NaN after a break in the log.
};
using Levels = Bulk<Level>;

/// Leaves out faulty rows and, unless `all_rows`, those that data.where excludes.
Levels levels_of(const Grid& grid, int column, bool all_rows = false);

/// Of the levels in all rows, without the memory to hold them.
struct LevelCount {
  std::int64_t levels = 0;
  std::int64_t longest = 0;  ///< In usable rows.
};
LevelCount count_levels(const Grid& grid, int column);

/// Marks the usable samples of `level`, from the row `from` on.
void mark(Series& column, const Level& level, Fault fault, std::int64_t from = 0);

/// A quantile of `measure`, which is NaN for the levels that do not count. Of long logs it looks at
/// a sample. NaN if fewer than `least` count.
double quantile_of(const Levels& levels, double share,
                   const std::function<double(const Level&)>& measure, std::int64_t least = 1);

/// The actions, and the disturbances that are switches.
class Inputs {
 public:
  Inputs(const Grid& grid, const Reading& reading);

  /// Whether an input moved just before `level`, and the column usually follows such a move at
  /// once. The move that this predicts may differ from the level's by the factor `leeway`.
  [[nodiscard]] bool explain_jump(int column, const Level& level, double leeway = 2);

  /// Whether an input went to zero or a limit as `level` began, and stayed there as long.
  [[nodiscard]] bool rest_during(int column, const Level& level) const;

  /// Whether some input moves mostly as these levels begin.
  [[nodiscard]] bool move_with(int column, const Levels& levels) const;

 private:
  struct Input {
    int column;
    Levels levels;
    double low;
    double high;
  };

  [[nodiscard]] double gain(int column, const Input& input, int lag);

  const Grid& grid_;
  std::vector<Input> inputs_;
  std::map<std::tuple<int, int, int>, double> gains_;
};

/// Drop-outs, spikes and uncommon codes in an observation or a disturbance. Returns whether it
/// found any.
bool mark_excursions(Grid& grid, int column, Use use, Inputs& inputs);

/// The values of an action that would set its bound though it was never driven there.
void mark_outlying_actions(Grid& grid, int column, const VariableOptions& action);

}  // namespace inlier::data
