// mixture_bench FILE COLUMNS UNITS STEPS, where FILE holds float32 rows. Times in microseconds.
#include <fmt/format.h>

#include <chrono>

#include "inlier/core/files.hpp"
#include "inlier/density/mixture.hpp"

int main(int argc, char** argv) try {
  using namespace inlier;
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::string bytes = read_file(arguments.at(1));
  const int columns = std::stoi(arguments.at(2));
  const int steps = std::stoi(arguments.at(4));
  Matrix points(bytes.size() / sizeof(float) / columns, columns);
  std::memcpy(points.data(), bytes.data(), points.size() * sizeof(float));

  Mixture mixture(std::vector(columns, 1e-6), std::vector(columns, 0.0));
  for (int unit = 0; unit < std::stoi(arguments[3]); ++unit) {
    mixture.add({1, points.row(unit).cast<double>(), Eigen::MatrixXd::Identity(columns, columns)});
  }
  const auto started = Clock::now();
  for (int step = 0; step < steps; ++step) mixture.batch_step(points);
  const auto fitted = Clock::now();
  double sum = 0;
  for (Eigen::Index row = 0; row < points.rows(); ++row) {
    sum += mixture.log_density(row_span(points, row));
  }
  const auto scored = Clock::now();
  fmt::print("{{\"step\": {}, \"query\": {}, \"score\": {}}}\n",
             Microseconds(fitted - started).count() / steps,
             Microseconds(scored - fitted).count() / points.rows(), sum / points.rows());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
