#pragma once

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"

// A small move costs its square, which keeps a policy from chasing noise. A large one costs in
// proportion to its size, so that the policy may still answer a new set-point at once.
namespace inlier {

/// Whether some logged action resembles the one before, as a controller's does and noise does not.
bool actions_are_smooth(const Dataset& data, const Part& part);

/// The move cost that suits these logs, in spans: none where the logged actions jump about freely,
/// and higher the less they move.
double move_spans_for(const Dataset& data, const Part& part);

/// `reward`, less `cost` for moving every action across its whole range. It reads two rows.
Reward with_move_cost(Reward reward, const Spec& spec, double cost);

/// Adds `weights` [lanes] times the slopes of what with_move_cost() adds for a `cost` of 1.
/// `d_rows` is laid out as the history's whole window.
void add_move_slopes(const Spec& spec, const History& history, const Vector& weights,
                     Matrix& d_rows);

}  // namespace inlier
