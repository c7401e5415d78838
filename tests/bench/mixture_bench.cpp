// mixture_bench FILE COLUMNS UNITS STEPS, where FILE holds float32 rows. Times in microseconds.
#include <fmt/format.h>

#include "inlier/density/mixture.hpp"
#include "measure.hpp"

int main(int argc, char** argv) try {
  using namespace inlier;
  const std::vector<std::string> arguments(argv, argv + argc);
  const int columns = std::stoi(arguments.at(2));
  const int steps = std::stoi(arguments.at(4));
  const Matrix points = read_rows(arguments[1], columns);

  Mixture mixture(std::vector(columns, 1e-6), std::vector(columns, 0.0));
  for (int unit = 0; unit < std::stoi(arguments[3]); ++unit) {
    mixture.add({1, points.row(unit).cast<double>(), Eigen::MatrixXd::Identity(columns, columns)});
  }
  const double fitting = microseconds_for([&] {
    for (int step = 0; step < steps; ++step) mixture.batch_step(points);
  });
  double sum = 0;
  const double scoring = microseconds_for([&] {
    for (Eigen::Index row = 0; row < points.rows(); ++row) {
      sum += mixture.log_density(row_span(points, row));
    }
  });
  fmt::print("{{\"step\": {}, \"query\": {}, \"score\": {}}}\n", fitting / steps,
             scoring / points.rows(), sum / points.rows());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
