// Microseconds to fit a default region, and to measure one state in a batch of 256.

#include "../density/logs.hpp"
#include "measure.hpp"

namespace inlier {
namespace {

Json time_region(const Json& config, const Dataset& data) {
  constexpr int kBatch = 256;
  constexpr int kBatches = 400;
  std::optional<Region> region;
  const double fit = microseconds_for([&] { region.emplace(fitted(config, data)); });

  Rng rng(1);
  Matrix states(kBatch * kBatches, data.spec.state_size());
  for (auto state : states.rowwise()) {
    state = data.rows.row(rng.index(data.rows.rows())).head(state.size());
  }
  std::vector<float> depth(kBatch);
  std::vector<std::uint8_t> outside(kBatch);
  const double measuring = microseconds_for([&] {
    for (int batch = 0; batch < kBatches; ++batch) {
      region->measure(states.middleRows(batch * kBatch, kBatch), depth, outside);
    }
  });
  const double measure = measuring / static_cast<double>(states.rows());
  graph::Graph graph;
  const graph::Value state = graph.input("state", 1, static_cast<int>(states.cols()));
  graph.define("covers", {state}, {region->describe(state)});
  return {
      {"fit", fit}, {"measure", measure}, {"export_bytes", graph.to_archive().serialise().size()}};
}

}  // namespace
}  // namespace inlier

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace inlier;
  Json results;
  results["pendulum angle"] = time_region({{"on", "theta"}}, paper_logs(1));
  results["pendulum angle and speed"] = time_region({}, paper_logs(1));
  for (const int columns : {3, 8, 30}) {
    results[fmt::format("1,000,000 x {}", columns)] =
        time_region({}, logs_of(trajectories(1'000'000, columns, Rng(1))));
  }
  results["1,000,000 x 8, with a KDE"] =
      time_region({{"kind", "kde"}}, logs_of(trajectories(1'000'000, 8, Rng(1))));
  fmt::println("{}", results.dump());
}
