// The graph of a KDE and of a region gives the answers that their own code gives.
#include <gmock/gmock.h>

#include <limits>

#include "density/logs.hpp"
#include "inlier/density/kde.hpp"
#include "support/described.hpp"

namespace inlier {
namespace {

// Logged states, moved by ever more noise; a tenth hold a value that no sensor should give.
int disagreements(const Json& config, const Dataset& data) {
  constexpr float kHuge = std::numeric_limits<float>::max();
  constexpr std::array kOdd{NAN, INFINITY, -INFINITY, kHuge, -kHuge, 1e20F, 2e7F, -3.1415927F};
  Rng rng(1);
  Matrix states = normal_rows(5000, data.spec.state_size(), Rng(2));
  for (auto state : states.rowwise()) {
    state *= static_cast<float>(std::pow(10, rng.uniform(-2, 1.5)));
    state += data.rows.row(rng.index(data.rows.rows())).head(state.size());
    if (rng.uniform() < 0.1) state[rng.index(state.size())] = kOdd[rng.index(kOdd.size())];
  }
  const Region region = fitted(config, data);
  const std::vector<std::uint8_t> outside = Measured(region, states).outside;
  EXPECT_THAT(std::ranges::count(outside, 1), testing::AllOf(testing::Gt(250), testing::Lt(4750)));
  const std::vector<float> covers = answers_of(std::bind_front(&Region::describe, &region), states);
  int count = 0;
  for (std::size_t i = 0; i < covers.size(); ++i) count += covers[i] == outside[i] ? 1 : 0;
  return count;
}

TEST(RegionGraph, CoversWhatIsNotOutside) {
  const Dataset pendulum = paper_logs(1, 300);
  Dataset wide = logs_of(trajectories(3000, 5, Rng(1)));
  wide.spec.observations[1].angle = true;
  EXPECT_EQ(disagreements({{"on", "theta"}}, pendulum), 0);
  EXPECT_EQ(disagreements({{"on", {"omega", "theta"}}}, pendulum), 0);
  EXPECT_EQ(disagreements({{"on", {"x4", "x1", "x0"}}}, wide), 0);
  EXPECT_EQ(disagreements({{"kind", "gmm"}}, wide), 0);
  // The graph's KDE is the exact sum, so a state within 0.01 nats of the edge may differ.
  EXPECT_LE(disagreements({{"kind", "kde"}}, wide), 3);
}

TEST(KdeGraph, IsWithinTheStatedBound) {
  Kde kde({});
  Rng rng(1);
  kde.fit(paper_logs(1, 30).rows, std::vector{2 * std::numbers::pi, 0.0, 0.0}, rng);
  const Matrix points = 5 * normal_rows(200, 3, Rng(2));
  std::vector<float> logs(points.rows());
  kde.log_density(points, logs);
  const std::vector<float> exact = answers_of(std::bind_front(&Kde::describe, &kde), points);
  for (std::size_t i = 0; i < logs.size(); ++i)
    EXPECT_NEAR(exact[i], logs[i], 0.01 + 1e-5 * std::abs(logs[i]));
}

}  // namespace
}  // namespace inlier
