#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "inlier/core/script.hpp"
#include "inlier/core/spec.hpp"

namespace inlier::nn {

/// The version of the members and tensors in policy.pt and dynamics.pt.
inline constexpr int kExportFormat = 1;

/// The bits of policy.pt's `status`, and of the C header's.
enum Alarm : std::uint8_t {
  kMissing = 1,     ///< A value is not finite.
  kOutside = 2,     ///< The logs do not cover the state.
  kOutOfRange = 4,  ///< A set-point lies beyond its range, and the nearest end is used.
  kFallback = 8,    ///< The fallback acts, in place of the policy.
};

/// What surrounds a policy on the plant.
struct Safeguards {
  /// The columns with the ranges that the user gave, where those are wider than the policy's own:
  /// set-points that raise no alarm, and actions that a hand-over or the fallback may use.
  std::optional<Spec> accepted;
  /// Whether the fallback acts outside the data too. It always does for a missing reading.
  bool falls_back_outside = false;
  /// The fallback's value for some actions, by their place. It holds the others where they are.
  std::map<int, double> safe_action;
  /// The most that the trim may add to an action, as a share of its range. The trim makes resting
  /// at the targets an equilibrium, whatever action that takes, so that no offset remains.
  double trim = 0;
  /// By an observation's place, the range that is clear of its limits. The trim keeps within it.
  std::map<int, std::pair<double, double>> clear;
};

/// Everything in policy.pt: `forward`, `reset`, `observe`, `act`, `status` and, given a region,
/// `in_data`, around a Policy's script. Its actions keep to their bounds and their `max_change`
/// for any input.
Script deployed_policy(const Spec& spec, int window, const Script& policy,
                       const std::optional<Script>& region, const Safeguards& safeguards = {});

/// Throws InputError, naming `source`, if an export's `export_format` is newer than ours.
void require_known_format(const std::string& format, const std::string& source);

/// Adds the format's version and the columns, as texts.
void describe_export(Script& script, const Spec& spec);

}  // namespace inlier::nn
