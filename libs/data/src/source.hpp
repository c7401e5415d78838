#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inlier/data/options.hpp"

namespace inlier::data {

/// How to read a column's cells, each of which becomes a float64.
enum class Kind : std::uint8_t {
  number,
  flag,   ///< A number; an empty cell is 0.
  label,  ///< Equal cells give equal numbers.
  time,   ///< A number, or a date and time as seconds.
};

struct Request {
  int column;  ///< From 0.
  Kind kind;
};

struct Column {
  std::vector<double> values;  ///< Not finite where a cell is unusable.
  std::int64_t words = 0;      ///< Cells that hold something else than was asked for.
  std::string first_word;
  std::int64_t first_word_row = 0;  ///< From 1, below the header.
  bool in_seconds = false;          ///< Made from dates and times, so its unit is known.
};

/// Why a whole row is unusable.
enum class Flaw : std::uint8_t { none, malformed, summary };

struct Cells {
  std::vector<Column> columns;  ///< One for each request.
  std::vector<Flaw> flaws;      ///< One for each row.
  std::vector<std::string> notes;
};

/// One log, whatever its format, as a table of named columns.
struct Source {
  std::string file;
  std::vector<std::string> header;  ///< Empty names where the file has none.
  /// The format itself marks episodes, which it offers as the columns `episode` and `terminal`.
  bool episodic = false;
  std::function<Cells(std::span<const Request>)> read;

  /// Throws InputError if several columns answer to `name`.
  [[nodiscard]] std::optional<int> find(const ColumnName& name) const;
  /// Throws InputError, naming the variable or `key`, if there is no such column.
  [[nodiscard]] int require(const ColumnName& name, const std::string& key) const;
  /// "column 'speed'", or "column 3".
  [[nodiscard]] std::string describe(int column) const;
};

/// Opens a log in the format that its first bytes show. The headers that `options` names help to
/// find a CSV file's header row.
Source open_source(const std::filesystem::path& path, const DataOptions& options);

Source open_csv(const std::filesystem::path& path, const DataOptions& options);
/// A Parquet or Arrow IPC file. A list of n values gives the columns NAME_0 to NAME_n-1.
Source open_arrow(const std::filesystem::path& path, const DataOptions& options);
/// A D4RL file, or Minari's main_data.hdf5.
Source open_hdf5(const std::filesystem::path& path, const DataOptions& options);
/// A Minari data set's folder, or the `data` folder within it.
Source open_minari(const std::filesystem::path& path, const DataOptions& options);

/// The files that `patterns` name under `folder`, each once. Throws InputError if one names none.
std::vector<std::filesystem::path> find_files(const std::vector<std::string>& patterns,
                                              const std::filesystem::path& folder,
                                              const std::string& key);

}  // namespace inlier::data
