#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inlier/core/json.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// What every export says about its controller. Values are in the log's own units.
struct Nameplate {
  struct Signal {
    std::string name;
    std::string unit;
    /// The graph sees the difference from this, which each target forms in float64.
    double offset = 0;
    double min = 0;  ///< The logged range of a reading; the bounds of a set-point or an action.
    double max = 0;
    std::optional<std::pair<double, double>> valid;  ///< Any other reading has failed.
    std::optional<double> max_change;
    std::optional<double> safe;  ///< Where the fallback takes an action; otherwise it is held.
    std::vector<Band> bands;     ///< This and the next three are a discrete action's.
    double off = 0;
    int min_on = 0;
    int min_off = 0;

    /// `column` has had `offset` subtracted.
    static Signal of(const Variable& column, double offset);
    /// A discrete action in the log's own units; nothing for any other signal.
    [[nodiscard]] std::optional<Variable> discrete() const;
  };

  std::vector<Signal> inputs;
  std::vector<Signal> actions;
  double interval = 0;  ///< Seconds a step; 0 where the logs have no time.
  int hold_steps = 0;
  std::string verdict;      ///< As to_string(Status) gives it; empty if it was never judged.
  std::string fingerprint;  ///< Of the graph, and so of all that the run learned.

  /// Whether any signal has an offset, and so needs more digits than float32 has.
  [[nodiscard]] bool needs_float64() const;
};

void to_json(Json& json, const Nameplate& nameplate);
void from_json(const Json& json, Nameplate& nameplate);

}  // namespace inlier
