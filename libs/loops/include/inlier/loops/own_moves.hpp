#pragma once

#include <map>
#include <optional>
#include <vector>

#include "inlier/loops/identify.hpp"

namespace inlier {

/// An action's own moves are what a linear law of the logged past leaves of it, and what follows
/// them is the plant's response, which feedback does not bias (a local projection). Test signals,
/// set-point changes, saturation and spells in manual all count.
///
/// Where the logs hide some of what a loop saw, its answers look like moves of its own. But the
/// observation then goes the wrong way, or further than the loop would let it: it is what the loop
/// was answering.
struct OwnMoves {
  int observation = 0;   ///< Its loop's, or else the one that responds most clearly.
  double deviation = 0;  ///< Of the moves, in the action's units.
  double events = 0;     ///< In how many separate stretches they lie, in effect.
  /// The clearest response over its standard error; 0 where it is mainly such a false one.
  double clarity = 0;
  /// By steps ahead: the observation's forecast error, against which a response must show.
  std::map<int, double> noise;

  /// Whether the response is known to within about a third.
  [[nodiscard]] bool is_clear() const { return clarity >= 6; }
};

/// For each action; absent where the logs are too short or too wide to tell.
std::optional<std::vector<OwnMoves>> measure_own_moves(const Dataset& data,
                                                       std::span<const LoggedLoop> loops);

}  // namespace inlier
