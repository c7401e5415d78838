#pragma once

#include <span>
#include <string>
#include <vector>

#include "table.hpp"

namespace inlier::data {

/// A step of this many intervals or more has lost a sample; less is jitter.
constexpr double kGap = 1.5;

/// Scales numeric times by the unit in their header, or by the one that their size shows.
void convert_to_seconds(std::vector<double>& times, const std::string& header,
                        std::vector<std::string>& notes);

/// Turns round a table that is sorted newest first.
void put_oldest_first(Table& table, std::vector<std::string>& notes);

/// The median step forward in time within episodes; 0 if there is none.
double median_step(std::span<const Table> tables);

/// A round interval that would bridge nearly every step of an uneven log; 0 if it has no step.
double bridging_interval(std::span<const Table> tables);

/// The seconds between rows. Refuses files that differ in it, and times too coarse to show it.
double common_interval(std::span<const Table> tables);

}  // namespace inlier::data
