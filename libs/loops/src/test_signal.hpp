#pragma once

#include <span>

#include "inlier/core/matrix.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// 1 and -1 in turn, each for 1 to 2 `hold` - 1 steps.
Eigen::VectorXd two_levels(std::int64_t rows, int hold, Rng& rng);

/// [rows, holds]: such signals, each the one of many draws that is least correlated with those
/// before it, at lags of up to two holds.
Eigen::MatrixXd uncorrelated_signals(std::int64_t rows, std::span<const int> holds, Rng rng);

/// What a linear system with this step response, [steps, columns], makes of `signal`.
Eigen::MatrixXd response_to(const Eigen::VectorXd& signal, const Eigen::MatrixXd& step_response);

}  // namespace inlier
