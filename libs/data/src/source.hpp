#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bulk.hpp"
#include "inlier/core/error.hpp"
#include "inlier/data/options.hpp"

namespace inlier::data {

/// How to read a column's cells.
enum class Kind : std::uint8_t {
  number,  ///< Other text is kept as a word.
  flag,    ///< A number or a truth; an empty cell is 0.
  label,   ///< Equal cells give equal numbers.
  name,    ///< Every cell is a word, and there are no values.
  time,    ///< A number, or a date and time as seconds.
  clock,   ///< The same, but a date in another column counts the midnights.
};

struct Request {
  int column;  ///< From 0.
  Kind kind;
};

/// What a column of times counts from.
enum class Basis : std::uint8_t {
  number,   ///< Not even its unit is known.
  elapsed,  ///< Seconds from some start.
  local,    ///< Seconds since 1970 on a clock that names no offset.
  utc,
};

/// From `first_row` on, times end in `name`, such as "cest".
struct ZoneRun {
  std::int64_t first_row;
  std::string name;
};

struct Column {
  Bulk<double> values;                    ///< NaN where a cell holds no number.
  std::vector<std::string> words = {""};  ///< The different texts, after the one for none.
  /// Each cell's place in `words`; it may end early. Beside a number, the text is its unit.
  std::vector<std::uint16_t> word;
  Basis basis = Basis::number;
  std::vector<ZoneRun> zones;

  [[nodiscard]] std::uint16_t word_at(std::size_t row) const {
    return row < word.size() ? word[row] : 0;
  }
};

/// What most of a column's first cells hold, or what its type says.
enum class Content : std::uint8_t { nothing, numbers, words, dates, clocks, stamps };

/// Why a whole row is unusable.
enum class Flaw : std::uint8_t { none, malformed, summary, commented };

struct Cells {
  std::vector<Column> columns;  ///< One for each request.
  std::vector<Flaw> flaws;      ///< One for each row.
  std::vector<std::string> notes;
};

/// One log, whatever its format, as a table of named columns.
struct Source {
  std::string file;
  std::vector<std::string> header;  ///< Empty names where the file has none.
  std::vector<Content> contents;    ///< One for each column.
  std::vector<std::string> units;   ///< From a row below the header; it may be absent.
  bool unordered = false;           ///< Its parts were written in no known order.
  bool text = false;                ///< Its `contents` are only those of its first rows.
  /// The format itself marks episodes, which it offers as the columns `episode` and `terminal`.
  bool episodic = false;
  std::map<int, std::vector<double>> levels;  ///< By column, where the format declares them.
  std::function<Cells(std::span<const Request>)> read;

  /// Throws InputError if several columns answer to `name`.
  [[nodiscard]] std::optional<int> find(const ColumnName& name) const;
  /// Throws InputError, naming the variable or `key`, if there is no such column.
  [[nodiscard]] int require(const ColumnName& name, const std::string& key) const;
  /// "column 'speed'", or "column 3".
  [[nodiscard]] std::string describe(int column) const;
};

/// A D4RL file needs data.episode_steps.
class NoStepLimit : public InputError {
 public:
  using InputError::InputError;
};

/// Opens a log in the format that its first bytes show. The headers that `options` names help to
/// find a CSV file's header row.
Source open_source(const std::filesystem::path& path, const DataOptions& options);

Source open_csv(const std::filesystem::path& path, const DataOptions& options);
/// UTF-8 `text` that was made from `file`.
Source open_text(const std::string& file, std::string text, const DataOptions& options);
/// One sheet of an .xlsx file.
Source open_workbook(const std::filesystem::path& path, const DataOptions& options);
/// A Parquet or Arrow IPC file, or a folder of Parquet parts. A list of n values gives the columns
/// NAME_0 to NAME_n-1.
Source open_arrow(const std::filesystem::path& path, const DataOptions& options);
/// A D4RL file, or Minari's main_data.hdf5.
Source open_hdf5(const std::filesystem::path& path, const DataOptions& options);
/// A Minari data set's folder, or the `data` folder within it. Absent for any other folder.
std::optional<Source> open_minari(const std::filesystem::path& path, const DataOptions& options);
/// Sets the levels of a Minari data set's discrete actions, if its metadata is at or beside `path`.
void read_minari_spaces(const std::filesystem::path& path, Source& source);

}  // namespace inlier::data
