#pragma once

#include "inlier/core/agent.hpp"

namespace inlier::contracts {

/// A small plant, on-line. It has an angle, and two actions with unlike bounds that are off centre,
/// so that a slip in indexing or scaling shows.
Problem plant_problem();

/// The same plant from logs: a linear model of it, with a window of history.
Problem logs_problem();

}  // namespace inlier::contracts
