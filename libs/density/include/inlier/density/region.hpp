#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/density.hpp"
#include "inlier/core/keys.hpp"

namespace inlier {

/// Read from the same `density` object as the kind's own keys.
struct RegionOptions {
  std::vector<std::string> on;      ///< Observations or disturbances. Empty: every observation.
  std::optional<double> threshold;  ///< On the density itself, in whitened coordinates.
  std::optional<double> margin;     ///< In bandwidths.
  void keys(Keys& key);
};

/// "kde" up to three dimensions, and "gmm" above.
std::string default_density_kind(const RegionOptions& options, const Spec& spec);

/// The states that the logs cover: a density, a threshold on it, and a margin inside that edge.
class Region : public Stateful {
 public:
  /// Throws InputError for an unknown or repeated name in `options.on`.
  Region(const RegionOptions& options, const Spec& spec, std::unique_ptr<Density> density);
  Region(Region&&) noexcept;
  ~Region() override;

  /// Never reads `split.test`. Throws InputError where a given threshold or margin leaves nothing.
  void fit(const Dataset& data, const Split& split, Rng rng);

  /// states: [B, n + d], in the log's units; angles need not be wrapped. Thread-safe.
  /// depth: [B], bandwidths beyond the margin's inner edge: 0 inside, continuous and finite.
  /// outside: [B], 1 where the density is under the threshold or the state is not finite.
  /// An outside state has a positive depth; with a margin of 0, no other has.
  void measure(ConstRows states, std::span<float> depth, std::span<std::uint8_t> outside) const;

  /// The state columns that the density sees.
  [[nodiscard]] const std::vector<int>& columns() const;

  /// Whether a map answers in place of the density, as it does up to three dimensions.
  [[nodiscard]] bool is_mapped() const;

  /// The opposite of `outside`, from one state [1, n + d] to [1, 1]. It holds logged rows only for
  /// a KDE above three dimensions.
  [[nodiscard]] graph::Value describe(graph::Value state) const;
  /// describe(), in a graph that holds the region's weights already. `log_density` serves where
  /// those have no map.
  static graph::Value describe_fitted(graph::Value state,
                                      const std::function<graph::Value(graph::Value)>& log_density);

  /// `on`, `threshold`, `margin` and the density's own choices, as config keys.
  [[nodiscard]] Json choices() const;

  /// `fitted_rows`, `outlier_rows` and `validation_rows`; with any of the last, the shares
  /// `validation_outside` and `validation_penalised`.
  [[nodiscard]] Json figures() const;

  void checkpoint(Checkpoint& keep) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace inlier
