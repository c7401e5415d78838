// kde_bench COLUMNS BANDWIDTH POINTS QUERIES: the two files hold rows of float32.

#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/density/kde.hpp"
#include "measure.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 5) return 2;
  const int columns = std::stoi(argv[1]);
  const inlier::Matrix points = inlier::read_rows(argv[3], columns);
  const inlier::Matrix queries = inlier::read_rows(argv[4], columns);

  inlier::Kde kde({.bandwidth = std::stod(argv[2])});
  inlier::Rng rng(1);
  const double fit =
      inlier::microseconds_for([&] { kde.fit(points, std::vector<double>(columns), rng); });

  std::vector<float> logs(queries.rows());
  const double query = inlier::microseconds_for([&] { kde.log_density(queries, logs); }) /
                       static_cast<double>(queries.rows());
  fmt::println("{}", inlier::Json{{"fit", fit}, {"query", query}, {"logs", logs}}.dump());
}
