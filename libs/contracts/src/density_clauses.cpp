#include <array>
#include <nlohmann/json.hpp>

#include "clauses.hpp"
#include "inlier/controller/evaluator.hpp"

namespace inlier::contracts {
namespace {

using Recipe = Registry::Densities::Recipe;

constexpr double kPi = std::numbers::pi;
constexpr std::array kPeriods = {0.0, 2 * kPi};
// Room for a density that sums approximately.
constexpr double kToleranceNats = 0.02;

// The second axis is an angle, and the cloud lies across its seam.
Matrix cloud(int count, double spread, Rng rng) {
  Matrix points(count, 2);
  for (auto point : points.rowwise()) {
    point[0] = static_cast<float>(spread * rng.normal());
    point[1] = static_cast<float>(wrap_angle(3 + 0.4 * spread * rng.normal()));
  }
  return points;
}

Matrix probes() { return cloud(200, 1.5, Rng(2)); }

std::unique_ptr<Density> fitted(const Recipe& recipe) {
  std::unique_ptr<Density> density = recipe.make();
  Rng rng(1);
  density->fit(cloud(1000, 1, Rng(1)), kPeriods, rng);
  return density;
}

Vector logs_at(const Density& density, ConstRows points) {
  Vector logs(points.rows());
  density.log_density(points, std::span(logs.data(), logs.size()));
  return logs;
}

double largest_gap(const Vector& a, const Vector& b) {
  return (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

void falls_away(const Recipe& recipe) {
  const Matrix points{{0, 3}, {0, 0}, {20, 3}, {-1e12F, 3}};
  const Vector logs = logs_at(*fitted(recipe), points);
  for (int i = 1; i < points.rows(); ++i) {
    require(std::isfinite(logs[i]) && logs[i] < logs[0] - 1,
            "its log is {} at ({}, {}), far from the points, and {} amid them", logs[i],
            points(i, 0), points(i, 1), logs[0]);
  }
}

void wraps(const Recipe& recipe) {
  constexpr auto kNearSeam = static_cast<float>(kPi - 1e-4);
  const Vector logs = logs_at(*fitted(recipe), Matrix{{0, kNearSeam}, {0, -kNearSeam}});
  require(std::abs(logs[0] - logs[1]) <= kToleranceNats,
          "its log jumps from {} to {} where an angle wraps. Heed `periods`", logs[0], logs[1]);
}

void seed_decides(const Recipe& recipe) {
  require(logs_at(*fitted(recipe), probes()) == logs_at(*fitted(recipe), probes()),
          "one seed gives two fits. Draw every random number from the Rng that it is given");
}

void restores(const Recipe& recipe) {
  const std::unique_ptr<Density> original = fitted(recipe);
  const std::unique_ptr<Density> restored = recipe.make();
  transfer(*original, *restored);
  require(logs_at(*restored, probes()) == logs_at(*original, probes()),
          "it differs once restored. List all that fit() sets in checkpoint()");
}

void exports(const Recipe& recipe) {
  const std::unique_ptr<Density> density = fitted(recipe);
  graph::Graph graph;
  const graph::Value point = graph.input("point", 1, 2);
  graph.define("log", {point}, {density->describe(point).reshaped(1, 1)});
  graph::Evaluator evaluator(graph, "log");
  const Matrix points = probes();
  Vector described(points.rows());
  for (int i = 0; i < points.rows(); ++i) {
    std::ranges::copy(row_span(points, i), evaluator.input(0).begin());
    evaluator.run();
    described[i] = evaluator.output(0)[0];
  }
  const double gap = largest_gap(described, logs_at(*density, points));
  require(gap <= kToleranceNats, "describe() is {:.3g} nats away from log_density()", gap);
}

}  // namespace

Json choices_of(const Recipe& recipe) { return fitted(recipe)->choices(); }

std::vector<Clause<Registry::Densities>> density_clauses() {
  return {{"it is low but finite far from the points", falls_away},
          {"it is continuous where an axis wraps", wraps},
          {"the seed decides every byte", seed_decides},
          {"a checkpoint holds the fit", restores},
          {"the export gives the same values", exports}};
}

}  // namespace inlier::contracts
