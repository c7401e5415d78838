// Writes scripts, each with inputs and the answers from C++, into a folder for test_scripts.py.

#include <filesystem>
#include <limits>

#include "inlier/density/kde.hpp"
#include "logs.hpp"

namespace inlier {
namespace {

void save(Script script, const Matrix& inputs, Tensor answers, const std::filesystem::path& path) {
  script.data.texts["source"] = script.source;
  script.data.tensors["inputs"] = Tensor::of(inputs);
  script.data.tensors["answers"] = std::move(answers);
  script.data.save(path);
}

// Logged states, moved by ever more noise; a tenth hold a value that no sensor should give.
void save_region(const Json& config, const Dataset& data, const std::filesystem::path& path) {
  constexpr float kHuge = std::numeric_limits<float>::max();
  constexpr std::array kOdd{NAN, INFINITY, -INFINITY, kHuge, -kHuge, 1e20F, 9e6F, -3.1415927F};
  Rng rng(1);
  Matrix states = normal_rows(5000, data.spec.state_size(), Rng(2));
  for (auto state : states.rowwise()) {
    state *= static_cast<float>(std::pow(10, rng.uniform(-2, 1.5)));
    state += data.rows.row(rng.index(data.rows.rows())).head(state.size());
    if (rng.uniform() < 0.1) state[rng.index(state.size())] = kOdd[rng.index(kOdd.size())];
  }
  const Region region = fitted(config, data);
  save(region.script(), states, Tensor::of(Measured(region, states).outside), path);
}

void save_kde(const std::filesystem::path& path) {
  Kde kde({});
  Rng rng(1);
  kde.fit(paper_logs(1, 30).rows, std::vector{2 * std::numbers::pi, 0.0, 0.0}, rng);
  const Matrix points = 5 * normal_rows(200, 3, Rng(2));
  std::vector<float> logs(points.rows());
  kde.log_density(points, logs);
  save(kde.script(), points, Tensor::of(logs), path);
}

}  // namespace
}  // namespace inlier

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace inlier;
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  const Dataset pendulum = paper_logs(1, 300);
  Dataset wide = logs_of(trajectories(3000, 5, Rng(1)));
  wide.spec.observations[1].angle = true;
  save_kde(folder / "kde");
  save_region({{"on", "theta"}}, pendulum, folder / "angle");
  save_region({{"on", {"omega", "theta"}}}, pendulum, folder / "angle-and-speed");
  save_region({{"on", {"x4", "x1", "x0"}}}, wide, folder / "three");
  save_region({{"kind", "gmm"}}, wide, folder / "wide-gmm");
  save_region({{"kind", "kde"}}, wide, folder / "wide-kde");
}
