#include "inlier/density/region.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "box.hpp"
#include "cover_map.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/openings.hpp"
#include "inlier/core/statistics.hpp"
#include "inlier/density/kde.hpp"
#include "whitening.hpp"

namespace inlier {
namespace {

// More rows than these move the edge little, and each costs time in every query of a KDE's tree.
constexpr std::int64_t kMostRowsMapped = 200'000;
constexpr std::int64_t kMostRowsUnmapped = 50'000;
constexpr std::int64_t kMostRowsScored = 20'000;

constexpr double kOutsideShare = 0.001;
constexpr double kPenalisedShare = 0.01;  // Above three dimensions.
constexpr double kWidestMargin = 3;       // Likewise.

constexpr Standing kUnusable{std::numeric_limits<float>::max(), true};

std::vector<int> find_columns(const RegionOptions& options, const Spec& spec) {
  std::vector<std::string> names = spec.names();
  names.resize(spec.state_size());
  std::vector<int> columns;
  for (const std::string& name : options.on) {
    const auto column = static_cast<int>(std::ranges::find(names, name) - names.begin());
    if (column == spec.state_size()) {
      throw InputError("density.on: '{}' is no observation or disturbance. {}", name,
                       suggest(name, names));
    }
    if (std::ranges::count(columns, column) > 0) {
      throw InputError("density.on: '{}' is named twice. Name it once.", name);
    }
    columns.push_back(column);
  }
  if (columns.empty()) {
    columns.resize(spec.observation_size());
    std::iota(columns.begin(), columns.end(), 0);
  }
  return columns;
}

// At most `count` rows, in order: one drawn from each of as many equal runs. Even steps could fall
// in with a cycle of the plant.
std::vector<std::int64_t> draw(std::int64_t rows, std::int64_t count, Rng rng) {
  std::vector<std::int64_t> drawn(std::min(rows, count));
  for (std::int64_t i = 0; i < std::ssize(drawn); ++i) {
    const std::int64_t begin = i * rows / std::ssize(drawn);
    drawn[i] = begin + rng.index((i + 1) * rows / std::ssize(drawn) - begin);
  }
  return drawn;
}

// Each of many episodes passes through its opening, however few rows that makes. So a share of the
// rows is drawn evenly in the logarithm of their age.
std::vector<std::int64_t> opening_rows(const Dataset& data, const Part& part, std::size_t rows,
                                       Rng rng) {
  constexpr double kFirstRows = 4;  // These count alike, since a very first row is often a fault.
  const Part first = openings(data, part, 0);
  std::vector<std::int64_t> drawn(first.empty() ? 0 : rows / 4);
  for (std::int64_t& row : drawn) {
    const Stretch& stretch = first[rng.index(std::ssize(first))];
    const double rise = 1 + static_cast<double>(stretch.end - stretch.begin) / kFirstRows;
    const auto age = static_cast<std::int64_t>(kFirstRows * (std::pow(rise, rng.uniform()) - 1));
    row = std::min(stretch.begin + age, stretch.end - 1);
  }
  return drawn;
}

enum class Openings : std::uint8_t { as_they_come, stressed };

Matrix draw_states(const Dataset& data, const Part& part, std::int64_t count, Openings openings,
                   Rng rng) {
  const Anchors rows(part, 1, 0);
  std::vector<std::int64_t> extra;
  if (openings == Openings::stressed)
    extra = opening_rows(data, part, rows.size(), rng.fork("openings"));
  const std::vector<std::int64_t> drawn = draw(rows.size() + std::ssize(extra), count, rng);
  Matrix states(std::ssize(drawn), data.spec.state_size());
  for (Eigen::Index i = 0; i < states.rows(); ++i) {
    const std::int64_t beyond = drawn[i] - rows.size();
    states.row(i) = data.rows.row(beyond < 0 ? rows[drawn[i]] : extra[beyond]).head(states.cols());
  }
  return states;
}

// Quantiles of the log density at logged rows.
class Levels {
 public:
  Levels(const Density& density, ConstRows fitted, ConstRows held_out)
      : fitted_(score(density, fitted)),
        held_out_(score(density, held_out)),
        most_drop_(2 * static_cast<double>(fitted.cols()) + 4) {}

  /// That of the held-out rows, kept near that of the fitted ones: a few held-out episodes may miss
  /// the thin parts of the data, or lie somewhere else altogether.
  [[nodiscard]] double at(double share) const {
    const double fitted = quantile(fitted_, share);
    if (held_out_.empty()) return fitted;
    return std::clamp(quantile(held_out_, share), fitted - most_drop_, fitted);
  }

  [[nodiscard]] double highest() const { return std::ranges::max(fitted_); }

 private:
  static std::vector<double> score(const Density& density, ConstRows points) {
    std::vector<float> logs(points.rows());
    density.log_density(points, logs);
    return {logs.begin(), logs.end()};
  }

  std::vector<double> fitted_;
  std::vector<double> held_out_;
  double most_drop_;  ///< Nats: twice what parts two typical whitened points, and a few more.
};

// The threshold as choices() reports it, so that a config which states it gives the same region.
double as_reported(double log_threshold) {
  const double threshold = std::exp(log_threshold);
  return std::isnormal(threshold) ? std::log(threshold) : log_threshold;
}

}  // namespace

void RegionOptions::keys(Keys& key) {
  key("on", on,
      "The observations or disturbances that the density sees; all observations if empty");
  key("threshold", threshold, "The density under which a state is outside the logs").above(0);
  key("margin", margin, "Bandwidths inside the threshold's edge at which the penalty starts")
      .at_least(0)
      .at_most(1000);
}

std::string default_density_kind(const RegionOptions& options, const Spec& spec) {
  return find_columns(options, spec).size() <= kMostLatticeAxes ? "kde" : "gmm";
}

struct Region::State {
  RegionOptions options;
  std::unique_ptr<Density> density;
  Whitening whitening;
  CoverMap map;  ///< Up to three dimensions, it answers in place of the density.
  Box box;
  double log_threshold = 0;
  double margin = 0;
  std::string choices = "{}";  ///< As JSON, which is how a checkpoint holds them.
  std::string figures = "{}";

  [[nodiscard]] bool mapped() const { return whitening.columns().size() <= kMostLatticeAxes; }

  void fit_map(ConstRows points, const Levels& levels) {
    // Another density is measured by the kernel that Scott's rule would give.
    double bandwidth = scott_bandwidth(points.rows(), points.cols());
    const double log_rows = std::log(static_cast<double>(points.rows()));
    double log_lone_peak = -log_rows - static_cast<double>(points.cols()) *
                                           std::log(std::sqrt(2 * std::numbers::pi) * bandwidth);
    if (const auto* kde = dynamic_cast<const Kde*>(density.get())) {
      bandwidth = kde->bandwidth();
      log_lone_peak = kde->log_lone_peak();
    }
    log_threshold =
        options.threshold
            ? std::log(*options.threshold)
            : as_reported(std::max(levels.at(kOutsideShare), log_lone_peak) - std::numbers::ln2);
    // Even with every row in one place, their kernels fall under the threshold this far out.
    const double reach = std::sqrt(2 * std::max(0.0, log_lone_peak + log_rows - log_threshold));
    map = CoverMap(*density, points, whitening.periods(),
                   {bandwidth, log_threshold, reach + 1, options.margin});
    margin = map.margin();
  }

  // Without a lattice, distance is read from the density: a Gaussian kernel falls by z^2 / 2 nats
  // in z bandwidths.
  void fit_levels(const Levels& levels) {
    const double inner = levels.at(kPenalisedShare);
    if (options.threshold) {
      log_threshold = std::log(*options.threshold);
      if (log_threshold > levels.highest()) {
        throw InputError("density.threshold: no logged row reaches a density of {:.3g}. Lower it.",
                         *options.threshold);
      }
    } else {
      log_threshold = as_reported(std::max(levels.at(kOutsideShare) - std::numbers::ln2,
                                           inner - kWidestMargin * kWidestMargin / 2));
    }
    margin = options.margin.value_or(std::sqrt(2 * std::max(0.0, inner - log_threshold)));
    if (options.margin && log_threshold + margin * margin / 2 > levels.highest()) {
      throw InputError("density.margin: {} bandwidths leave nothing of the region. Lower it.",
                       margin);
    }
  }

  [[nodiscard]] Standing standing_at(double log_density) const {
    const double shortfall = log_threshold - log_density;
    // A mixture's units can be very thin, and a gap between them is not the edge of the logs. So
    // this depth grows ever more slowly, and the box's does not.
    constexpr double kSlowsAt = 2;
    const double square = std::max(0.0, 2 * shortfall + margin * margin) / (kSlowsAt * kSlowsAt);
    if (square == 0) return {0, false};
    return {static_cast<float>(kSlowsAt * std::sqrt(std::log1p(square))), shortfall > 0};
  }
};

Region::Region(const RegionOptions& options, const Spec& spec, std::unique_ptr<Density> density)
    : state_(std::make_unique<State>(
          State{options, std::move(density), Whitening(spec, find_columns(options, spec))})) {}

Region::Region(Region&&) noexcept = default;

Region::~Region() = default;

void Region::fit(const Dataset& data, const Split& split, Rng rng) {
  State& state = *state_;
  // A map's kernels keep a rare place by themselves.
  const Openings openings = state.mapped() ? Openings::as_they_come : Openings::stressed;
  const Matrix training =
      draw_states(data, split.training, state.mapped() ? kMostRowsMapped : kMostRowsUnmapped,
                  openings, rng.fork("rows"));
  const Matrix validation =
      draw_states(data, split.validation, kMostRowsScored, openings, rng.fork("validation"));
  if (training.rows() == 0) throw InputError("the logs leave no rows to fit a density. Log more.");

  const Matrix points = state.whitening.fit(training, rng.fork("dither"));
  Rng fitting = rng.fork("density");
  state.density->fit(points, state.whitening.periods(), fitting);
  const Matrix scored =
      points(draw(points.rows(), kMostRowsScored, rng.fork("scored")), Eigen::placeholders::all);
  const Levels levels(*state.density, scored, state.whitening.place_typical(validation));
  if (state.mapped()) {
    state.fit_map(points, levels);
  } else {
    state.fit_levels(levels);
    state.box.fit(data, joined(split.training, split.validation), state.whitening);
  }

  Json chosen = {{"on", Json::array()}};
  for (const int column : columns()) chosen["on"].push_back(data.spec.column(column).name);
  chosen.update(state.density->choices());
  // In hundreds of dimensions a double cannot hold it, and the key stays automatic.
  const double threshold = state.options.threshold.value_or(std::exp(state.log_threshold));
  chosen["threshold"] = std::isnormal(threshold) ? Json(threshold) : Json();
  chosen["margin"] = state.margin;
  state.choices = to_text(chosen);

  Json measured = {{"fitted_rows", points.rows()},
                   {"outlier_rows", training.rows() - points.rows()},
                   {"validation_rows", validation.rows()}};
  if (validation.rows() > 0) {
    std::vector<float> depth(validation.rows());
    std::vector<std::uint8_t> outside(validation.rows());
    measure(validation, depth, outside);
    const auto rows = static_cast<double>(validation.rows());
    measured["validation_outside"] = static_cast<double>(std::ranges::count(outside, 1)) / rows;
    measured["validation_penalised"] =
        (rows - static_cast<double>(std::ranges::count(depth, 0.0F))) / rows;
  }
  state.figures = to_text(measured);
}

void Region::measure(ConstRows states, std::span<float> depth,
                     std::span<std::uint8_t> outside) const {
  const State& state = *state_;
  const auto report = [&](Eigen::Index row, Standing standing) {
    depth[row] = standing.depth;
    outside[row] = standing.outside ? 1 : 0;
  };
  if (state.mapped()) {
    std::array<double, kMostLatticeAxes> point{};
    for (Eigen::Index row = 0; row < states.rows(); ++row) {
      const bool usable = state.whitening.place(row_span(states, row), point);
      report(row, usable ? state.map.locate(point) : kUnusable);
    }
    return;
  }
  const Matrix points = state.whitening.place(states, outside);
  constexpr double kBeyondRounding = 0.01;
  const double inside = state.log_threshold + state.margin * state.margin / 2 + kBeyondRounding;
  state.density->log_density_up_to(points, static_cast<float>(inside), depth.first(states.rows()));
  for (Eigen::Index row = 0; row < states.rows(); ++row) {
    report(row, outside[row] == 0
                    ? state.box.joined_to(state.standing_at(depth[row]), row_span(states, row))
                    : kUnusable);
  }
}

const std::vector<int>& Region::columns() const { return state_->whitening.columns(); }

bool Region::is_mapped() const { return state_->mapped(); }

graph::Value Region::describe(graph::Value state) const {
  state.graph().add_weights(state_->whitening.weights());
  state.graph().add_weights(
      state_->mapped()
          ? state_->map.weights()
          : Archive{{{"region_log_threshold", Tensor::of(std::vector{state_->log_threshold})}}});
  state.graph().add_weights(state_->box.weights());
  return describe_fitted(state,
                         [&](graph::Value point) { return state_->density->describe(point); });
}

graph::Value Region::describe_fitted(graph::Value state,
                                     const std::function<graph::Value(graph::Value)>& log_density) {
  const auto [usable, point] = Whitening::describe(state);
  if (point.cols() <= kMostLatticeAxes) return usable && CoverMap::describe(point);
  const graph::Value level = log_density(point);
  return Box::describe(usable && (level >= state.graph().weight("region_log_threshold")), state);
}

Json Region::choices() const { return Json::parse(state_->choices); }

Json Region::figures() const { return Json::parse(state_->figures); }

void Region::checkpoint(Checkpoint& keep) {
  keep("whitening", state_->whitening);
  if (state_->mapped()) {
    keep("map", state_->map);
  } else {
    keep("density", *state_->density);
  }
  if (keep.restoring() ? keep.has("box") : state_->box.is_fitted()) keep("box", state_->box);
  keep("log_threshold", state_->log_threshold);
  keep("margin", state_->margin);
  keep("choices", state_->choices);
  keep("figures", state_->figures);
}

}  // namespace inlier
