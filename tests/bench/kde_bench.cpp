// kde_bench COLUMNS BANDWIDTH POINTS QUERIES: the two files hold rows of float32.

#include <chrono>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "inlier/density/kde.hpp"

namespace {

using Clock = std::chrono::steady_clock;

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

inlier::Matrix read_rows(const char* path, int columns) {
  const inlier::Tensor tensor{.type = "F32", .bytes = inlier::read_file(path)};
  const std::vector<float> values = tensor.values<float>();
  return inlier::Matrix::Map(values.data(), std::ssize(values) / columns, columns);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 5) return 2;
  const int columns = std::stoi(argv[1]);
  const inlier::Matrix points = read_rows(argv[3], columns);
  const inlier::Matrix queries = read_rows(argv[4], columns);

  inlier::Kde kde({.bandwidth = std::stod(argv[2])});
  inlier::Rng rng(1);
  auto start = Clock::now();
  kde.fit(points, std::vector<double>(columns), rng);
  const double fit = microseconds_since(start);

  std::vector<float> logs(queries.rows());
  start = Clock::now();
  kde.log_density(queries, logs);
  const double query = microseconds_since(start) / static_cast<double>(queries.rows());
  fmt::println("{}", inlier::Json{{"fit", fit}, {"query", query}, {"logs", logs}}.dump());
}
