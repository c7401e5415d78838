// What the mixture makes of a case, for test_references.py: mixture_answers CASE.json
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inlier/core/files.hpp"
#include "inlier/density/gmm_density.hpp"
#include "support/described.hpp"

namespace {

using namespace inlier;
using Numbers = std::vector<double>;

Eigen::MatrixXd matrix(const Json& rows) {
  Eigen::MatrixXd result(rows.size(), rows[0].size());
  for (Eigen::Index i = 0; i < result.rows(); ++i) {
    for (Eigen::Index j = 0; j < result.cols(); ++j) result(i, j) = rows[i][j];
  }
  return result;
}

Numbers flat(const Eigen::MatrixXd& values) {
  return {values.data(), values.data() + values.size()};
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const Json given = Json::parse(read_file(argv[1]));
  const Matrix points = matrix(given["points"]).cast<float>();
  const Matrix queries = matrix(given["queries"]).cast<float>();
  const Eigen::MatrixXd means = matrix(given["means"]);
  const auto columns = points.cols();
  const auto periods = given["periods"].get<Numbers>();

  Mixture mixture(Numbers(columns, given["floor"].get<double>()), periods);
  for (const auto& mean : means.rowwise()) {
    mixture.add({1, mean, Eigen::MatrixXd::Identity(columns, columns)});
  }
  for (int step = 0; step < given["steps"]; ++step) mixture.batch_step(points);

  Json answers;
  for (int index = 0; index < mixture.size(); ++index) {
    const Gaussian unit = mixture.unit(index);
    answers["priors"].push_back(unit.weight / mixture.total_weight());
    answers["means"].push_back(flat(unit.mean));
    answers["covariances"].push_back(flat(unit.covariance));
  }
  for (Eigen::Index row = 0; row < queries.rows(); ++row) {
    const Conditional last = mixture.condition(row_span(queries, row).first(columns - 1));
    answers["log_densities"].push_back(mixture.log_density(row_span(queries, row)));
    answers["conditionals"].push_back({last.mean, last.variance, last.log_density});
  }

  GmmDensity density({});
  Rng rng(1);
  density.fit(points, periods, rng);
  std::vector<float> scores(queries.rows());
  density.log_density(queries, scores);
  answers["density_scores"] = scores;
  answers["graph_scores"] = answers_of(std::bind_front(&GmmDensity::describe, &density), queries);
  fmt::print("{}\n", answers.dump());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
