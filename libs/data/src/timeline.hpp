#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table.hpp"

namespace inlier::data {

/// A step of this many intervals or more has lost a sample; less is jitter.
constexpr double kGap = 1.5;
/// Samples within this share of a scan's period belong to that scan.
constexpr double kJitter = 0.25;
/// Times within this share of an interval differ by rounding.
constexpr double kRounding = 1e-4;

/// Whether a header is "time" with at most a unit, or the like.
bool names_a_time(const std::string& header);

/// Scales numeric times by the unit in their header, or by the one that their size shows.
Basis convert_to_seconds(Bulk<double>& times, const std::string& header,
                         std::vector<std::string>& notes);

/// Turns round a table that is sorted newest first.
void put_oldest_first(Table& table, std::vector<std::string>& notes);

/// Of two middle values the lower, because gaps only lengthen steps. `values` is not empty.
double lower_median(std::vector<double> values);
double rounded(double value, int digits);

/// If the usual step would cut an uneven log to pieces, a round interval that bridges them.
std::optional<double> bridging_interval(std::span<const Table> tables);

/// If the tables differ in their usual step, the longest.
std::optional<double> slowest_rate(std::span<const Table> tables);

/// The seconds between rows. Refuses times too coarse to show it.
double common_interval(std::span<const Table> tables);

}  // namespace inlier::data
