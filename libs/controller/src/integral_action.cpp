// Near its targets a network answers an error above them a little otherwise than one below, and so
// would leave an offset, with noise or without. Integral action keeps only the part of the answer
// that changes sign: u = ū + (π(h) − π(h′)) / 2, where ū is the mean recent action and h′ is the
// history h reflected about a rest on the targets. It fades out unless the whole window is near
// that rest, since during a move it would wind up. It fades sooner near a limit, where an answer is
// meant to be one-sided.
#include <limits>
#include <numeric>

#include "controller_graph.hpp"
#include "inlier/core/features.hpp"

namespace inlier {
namespace {

using graph::Value;

constexpr double kNearRest = 0.1;  // Deviations. At twice this it is gone.
constexpr double kTiny = 1e-6;

Value column_means(Value rows) {
  return matmul(rows.graph().filled(1.0F / static_cast<float>(rows.rows()), 1, rows.rows()), rows);
}

}  // namespace

Value integral_action(const graph::Graph& policy, const Spec& spec, const Safeguards& safeguards,
                      Value rows, Value chosen) {
  constexpr double kAny = std::numeric_limits<float>::max();
  const int inputs = spec.state_size();
  std::vector<int> sources(inputs);
  std::iota(sources.begin(), sources.end(), 0);
  std::vector<double> slopes(inputs, 1);
  std::vector<double> offsets(inputs);
  std::vector<double> scales(inputs);
  std::vector<double> lows(inputs, -kAny);
  std::vector<double> highs(inputs, kAny);
  for (const Target& target : spec.targets) {
    const int j = target.observation;
    sources[j] = target.source;
    slopes[j] = target.slope;
    offsets[j] = target.offset;
    scales[j] = 1 / (kNearRest * spec.observations[j].deviation);
    if (!safeguards.clear.contains(j)) continue;
    const auto [low, high] = safeguards.clear.at(j);
    lows[j] = std::max(low * scales[j], -kAny);
    highs[j] = std::min(high * scales[j], kAny);
  }

  const int older = rows.rows() - 1;
  const Value rest = rows.row(older).columns(sources) * slopes + offsets;
  const Value held = column_means(rows.block(0, inputs, older, spec.action_size()));
  const Value centre = graph::beside({rest, held});
  const Value mirrored = rows.graph().call(policy, "act", {centre + (centre - rows)})[0];

  const Value away = sqrt(column_means(square((rows.middle_cols(0, inputs) - rest) * scales)));
  const Value level = rest * scales;
  const Value room = clamp(min(level - lows, highs - level), kTiny, 2.0);
  const Value faded = row_max(clamp((away + kTiny) * 2.0 / room - 1.0, 0.0, 1.0));

  std::vector<float> most = ActionScale(spec).reach;
  for (float& value : most) value *= static_cast<float>(2 * safeguards.trim);
  for (int j = 0; j < spec.action_size(); ++j) {
    if (spec.actions[j].is_discrete()) most[j] = 0;
  }
  std::vector<float> least = most;
  for (float& value : least) value = -value;
  return clamp(held - (chosen + mirrored) * 0.5, least, most) * (1.0 - faded);
}

}  // namespace inlier
