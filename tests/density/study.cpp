// Prints the tables of docs/method/region.md.

#include <fmt/ranges.h>

#include "logs.hpp"

namespace inlier {
namespace {

void compare_bandwidths() {
  const std::vector<Json> configs = {
      {{"bandwidth", 0.1}, {"threshold", 0.025}, {"margin", 0}},
      {{"bandwidth", "scott"}},
      {{"bandwidth", "cross-validated"}},
      {{"kind", "gmm"}},
      {{"kind", "gmm"}, {"units", 64}},
  };
  for (Json config : configs) {
    config["on"] = "theta";
    fmt::println("{}", config.dump());
    for (int seed = 101; seed <= 105; ++seed) {
      const Region region = fitted(config, paper_logs(seed));
      fmt::println("  outside {}, penalised {}, {} {}", flagged_degrees(region, &Measured::outside),
                   flagged_degrees(region, &Measured::depth), region.choices().dump(),
                   region.figures()["validation_penalised"].dump());
    }
  }
}

// One column of each row, moved by its own standard deviation.
Matrix shifted(Matrix rows, Rng rng) {
  const Eigen::RowVectorXf deviations =
      (rows.rowwise() - rows.colwise().mean()).colwise().norm() / std::sqrt(rows.rows());
  for (auto row : rows.rowwise()) {
    const auto column = rng.index(rows.cols());
    row[column] += rng.uniform() < 0.5 ? deviations[column] : -deviations[column];
  }
  return rows;
}

void compare_kinds(int rows, int columns, const char* kind) {
  constexpr int kSeeds = 3;
  Eigen::Array<double, 6, 1> shares = Eigen::Array<double, 6, 1>::Zero();
  for (int seed = 101; seed < 101 + kSeeds; ++seed) {
    const Dataset data = logs_of(trajectories(rows, columns, Rng(seed)));
    const Region region = fitted({{"kind", kind}}, data);
    const Matrix test = states_of(data, split(data, Rng(1)).test);
    int at = 0;
    for (const Matrix& states : {test, shuffled_columns(test, Rng(3)), shifted(test, Rng(4))}) {
      const Measured measured(region, states);
      shares[at++] += 100 * measured.share_outside() / kSeeds;
      shares[at++] += 100 * measured.share_penalised() / kSeeds;
    }
  }
  fmt::println("{} rows, {} columns, {}: {:.1f}", rows, columns, kind, fmt::join(shares, " "));
}

}  // namespace
}  // namespace inlier

int main() {  // NOLINT(bugprone-exception-escape)
  inlier::compare_bandwidths();
  fmt::println("% outside and % penalised, of held-out, shuffled and shifted rows");
  for (const int rows : {2000, 50'000}) {
    for (const int columns : {4, 8, 16, 30}) {
      for (const char* kind : {"gmm", "kde"}) inlier::compare_kinds(rows, columns, kind);
    }
  }
}
