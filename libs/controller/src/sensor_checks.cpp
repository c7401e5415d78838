// The tests on a reading, as a graph.
#include "inlier/controller/sensor_checks.hpp"

#include <limits>

#include "inlier/controller/alarms.hpp"
#include "inlier/core/features.hpp"

namespace inlier {
namespace {

using graph::Value;

constexpr double kLivelyGrains = 2.5;  // A coarse sensor creeps to rest one grain at a time.
// A reading that wanders within its noise is likelier to be alive than one that repeats.
constexpr double kWanderingWeight = 0.7;
constexpr double kPaceKept = 0.25;  // Of the changes before the last one.
// Flicker is the share of steps whose change undoes the one before, as noise does. A simulator
// without noise has none, and may come to rest exactly, whatever its logs were like.
constexpr double kFlickerRate = 1.0 / 64;
constexpr double kFirstFlicker = 0.1;
constexpr double kLeastFlicker = 0.03;
constexpr double kMostCounted = 1e7;  // Counters stop where float32 is still exact.

// What is remembered of each column.
struct Memory {
  explicit Memory(Value rows)
      : good(rows.row(0)),
        anchor(rows.row(1)),
        latched(rows.row(2)),
        repeats(rows.row(3)),
        pace(rows.row(4)),
        last_change(rows.row(5)),
        flicker(rows.row(6)),
        lively(rows.row(7)),
        drift(rows.row(8)),
        bias(rows.row(9)),
        samples(rows.row(10)) {}

  [[nodiscard]] Value rows() const {
    return graph::stacked(
        {good, anchor, latched, repeats, pace, last_change, flicker, lively, drift, bias, samples});
  }

  Value good;     // The last reading that was accepted.
  Value anchor;   // Where the reading came to stand.
  Value latched;  // The alarm that lasts while it stands there.
  Value repeats;
  Value pace;  // The size of its last few changes.
  Value last_change;
  Value flicker;
  Value lively;  // Whether it was noisy or moving fast at its last change.
  Value drift;
  Value bias;  // The lasting error of the expected change, as a disturbance observer finds it.
  Value samples;
};

struct Ranges {
  explicit Ranges(const Spec& spec) {
    constexpr double kAny = std::numeric_limits<float>::max();
    for (int j = 0; j < spec.measured_size(); ++j) {
      const Variable& column = spec.column(j);
      low.push_back(column.angle ? -kAny : column.low);
      high.push_back(column.angle ? kAny : column.high);
      periods.push_back(column.angle ? 2 * std::numbers::pi : 0);
    }
  }

  [[nodiscard]] Value distance_outside(Value x) const { return abs(x - clamp(x, low, high)); }

  std::vector<double> low;
  std::vector<double> high;
  std::vector<double> periods;
};

// The linear model says nothing of states beyond the logs, so it sees the nearest within them.
Value expected_change(const SensorChecks& checks, const Ranges& ranges, Value state, Value action) {
  graph::Graph& graph = state.graph();
  const Spec& spec = checks.spec;
  const Value row = graph::beside({clamp(state, ranges.low, ranges.high), action});
  graph.add_weights(Encoder(spec).weights("sensors"));
  const Value inputs = graph::beside({Encoder::describe(row, "sensors"), graph.filled(1, 1, 1)});
  return matmul(inputs, graph.constant(checks.response));
}

}  // namespace

Value SensorChecks::are_valid(Value readings) const {
  return (readings >= valid_low) && (readings <= valid_high);
}

SensorChecks::Judged SensorChecks::judge(Value readings, Value last_row, Value missed, Value seen,
                                         Value memory) const {
  const Value valid = are_valid(readings);
  const Value invalid = where(is_finite(readings), kMissing + kImplausible, +kMissing);
  if (!over_time) return {where(valid, 0.0, invalid), memory, valid, valid};

  const Ranges ranges(spec);
  const Memory was(memory);
  Memory now = was;
  const Value x = where(valid, readings, was.good);
  const Value compared = valid && seen;
  const Value change = where(compared, wrapped(x - was.good, ranges.periods), 0.0);
  const Value size = abs(change);

  // A jump. A plant that is far from its logs, or already moving fast, may move faster than they
  // did.
  const Value reach = ranges.distance_outside(was.good) + was.pace * 2.0 + jump;
  // An angle may cross its seam, but not gain further turns.
  const Value turns = where(compared, abs(x - was.good), 0.0) - ranges.periods;
  const Value jumped = max(size, turns) > reach * (missed + 1.0);

  const Value band = where(ranges.distance_outside(was.anchor), band_outside, band_inside);
  const Value stands = compared && (abs(wrapped(x - was.anchor, ranges.periods)) <= band);
  now.anchor = where(valid && !stands, x, was.anchor);

  // Stuck, by the first test: it repeats exactly, although it was noisy or moving until then.
  const Value repeated = compared && !size;
  now.repeats =
      where(repeated, min(was.repeats + 1.0, kMostCounted), where(valid, 0.0, was.repeats));
  const Value at_low = x <= ranges.low;
  const Value at_high = x >= ranges.high;
  const Value lively = where(seen, was.lively, starts_lively);
  const Value frozen =
      lively && (now.repeats >= where(at_low || at_high, patience_at_ends, patience));

  // Stuck, by the second: it stands, although the actions should have moved it. At an end of its
  // range the plant may be saturated, so only a push back into the range counts there.
  const Value expected = expected_change(
      *this, ranges, where(seen, last_row.middle_cols(0, x.cols()), x),
      last_row.middle_cols(last_row.cols() - spec.action_size(), spec.action_size()));
  const Value follows_on = compared && !(jumped || missed);
  const Value unexplained = where(follows_on, expected - change - was.bias, 0.0);
  const Value pushed = was.drift + unexplained;
  const Value inwards = where(at_low, max(pushed, 0.0), where(at_high, min(pushed, 0.0), pushed));
  now.drift = where(stands, inwards, where(valid, 0.0, was.drift));
  // The bias starts as if the plant rested. It is then the mean of what was unexplained, and later
  // a moving mean. Only a reading that moves on may teach it quickly, or a stuck one would hide in
  // it.
  now.samples = min(was.samples + follows_on, kMostCounted);
  const Value haste = max(1.0 / max(now.samples, 1.0) - bias_rate, 0.0) * (follows_on && !stands);
  const Value learned = where(seen, was.bias + unexplained * bias_rate + pushed * haste, expected);
  std::vector<double> least_bias = most_bias;
  for (double& bound : least_bias) bound = -bound;
  now.bias = clamp(learned, least_bias, most_bias);
  const Value evidence = abs(now.drift) * where(repeated, 1.0, kWanderingWeight);
  const Value stuck = frozen || (evidence > most_drift);

  // A reading stays failed for as long as it stands where it failed.
  const Value fresh = where(jumped, kMissing + kImplausible, stuck * (kMissing + kStuck));
  now.latched = where(valid, where(stands && was.latched, was.latched, fresh), was.latched);
  const Value faults = where(valid, now.latched, invalid);

  const Value accepted = !faults;
  const Value moved = accepted && size;
  now.good = where(accepted, x, was.good);
  now.pace = where(moved, max(size, was.pace * kPaceKept), was.pace);
  now.last_change = where(accepted, change, 0.0);
  const Value undoes = (now.last_change * was.last_change < 0.0) && (size * 2.0 > grain);
  const Value flicker = where(seen, was.flicker, lively * kFirstFlicker);
  now.flicker = flicker + (undoes - flicker) * kFlickerRate;
  const Value noisy = (now.flicker > kLeastFlicker) && (now.pace * 2.0 > grain);
  now.lively = where(moved, noisy || (now.pace / kLivelyGrains > grain), lively);
  return {faults, now.rows(), now.drift, expected};
}

}  // namespace inlier
