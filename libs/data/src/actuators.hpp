#pragma once

#include <vector>

#include "reading.hpp"

// Which commands an action accepts: as the config says, or else as its logs show.
namespace inlier::data {

/// A discrete action's bands, as in "0 or 30 to 100".
std::string described(const Variable& action);

/// Keeps a sample of each action's values as they were stored, before resampling averages them.
void keep_stored_actions(const std::vector<Table>& tables, Reading& reading);

/// The action in `column` of the logs' rows, with its bands and rest times, and with its bounds
/// narrowed to the logged range. `logged` has that range.
Variable actuator_of(Variable logged, int column, Reading& reading);

}  // namespace inlier::data
