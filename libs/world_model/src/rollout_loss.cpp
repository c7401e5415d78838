#include "inlier/world_model/rollout_loss.hpp"

#include <algorithm>

#include "inlier/kernels/products.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lag_basis.hpp"

namespace inlier {

using kernels::view_of;

RolloutLoss::RolloutLoss(const NetworkModel& shape, const Dataset& data, int lanes, int steps)
    : data_(data),
      lanes_(lanes),
      steps_(steps),
      rows_(lanes, (shape.window() + steps) * data.spec.width()),
      encoded_(lanes, (shape.window() + steps) * shape.linear.encoder().size()),
      sums_(steps * lanes, shape.linear.weights.cols()),
      errors_(steps * lanes, data.spec.observation_size()),
      pass_(shape.mlp, steps * lanes),
      transposed_(pass_.make_transposed()),
      first_transposed_(shape.units(), static_cast<int>(sums_.cols())) {}

Matrix RolloutLoss::forward(const NetworkModel& model, std::span<const std::int64_t> starts) {
  const Spec& spec = data_.spec;
  const Encoder& encoder = model.linear.encoder();
  const int width = spec.width();
  const int window = model.window();
  for (int lane = 0; lane < lanes_; ++lane) {
    copy_padded(data_, starts[lane] + steps_, window + steps_, &rows_(lane, 0));
    encoder.encode(row_span(rows_, lane).first(window * width), &encoded_(lane, 0));
  }
  Matrix squares(steps_, errors_.cols());
  for (int step = 0; step < steps_; ++step) {
    const int first = step * lanes_;
    for (int lane = 0; lane < lanes_; ++lane)
      model.linear.blocks().sum(&encoded_(lane, step * encoder.size()), &sums_(first + lane, 0));
    pass_.forward(model.parameters.data(), view_of(sums_), {first, lanes_});
    const Matrix change = model.linear.change(view_of(sums_).slice_rows(first, lanes_));
    for (int lane = 0; lane < lanes_; ++lane) {
      const std::span<float> row = row_span(rows_, lane).subspan((window + step) * width, width);
      const float* before = row.data() - width;
      for (int j = 0; j < errors_.cols(); ++j) {
        const float own = model.output_scale[j] * pass_.outputs().row(j)[first + lane];
        const float next = before[j] + change(j, lane) + own;
        errors_(first + lane, j) = difference(spec.observations[j], next, row[j]);
        row[j] = next;
      }
      encoder.encode(row, &encoded_(lane, (window + step) * encoder.size()));
    }
    squares.row(step) = errors_.middleRows(first, lanes_).array().square().colwise().mean();
  }
  return squares;
}

void RolloutLoss::backward(const NetworkModel& model, const Matrix& weights, float spread_weight,
                           kernels::Buffer& d_parameters, Matrix& d_linear) {
  constexpr float kMostSurprise = 25;  // So that one wild reading cannot drown a batch.
  const Encoder& encoder = model.linear.encoder();
  const int width = data_.spec.width();
  const auto n = static_cast<int>(errors_.cols());
  const float* parameters = model.parameters.data();
  const float share = 1.0F / static_cast<float>(lanes_);
  pass_.transpose_weights(parameters, transposed_);
  kernels::transpose(model.mlp.hidden.front().weights.in(parameters), first_transposed_.view());

  for (int j = 0; j < n; ++j) {
    const auto logs = Eigen::ArrayXf::Map(pass_.outputs().row(n + j), lanes_);
    const Eigen::ArrayXf spread =
        model.output_scale[j] * logs.max(-NetworkModel::kMostLogSpread).exp();
    const Eigen::ArrayXf slope =
        1 - (errors_.col(j).head(lanes_).array() / spread).square().min(kMostSurprise);
    // At its floor, the spread may only rise.
    Eigen::ArrayXf::Map(pass_.d_outputs().row(n + j), lanes_) =
        spread_weight * share * (logs > -NetworkModel::kMostLogSpread).select(slope, slope.min(0));
  }

  Matrix d_encoded = Matrix::Zero(lanes_, encoded_.cols());
  Matrix d_row = Matrix::Zero(lanes_, width);
  Matrix d_sums(lanes_, sums_.cols());
  Matrix d_changes(errors_.rows(), n);
  for (int step = steps_ - 1; step >= 0; --step) {
    const int first = step * lanes_;
    const int row = model.window() + step;
    // A forecast is the row before plus a change, so `d_row` carries over.
    for (int lane = 0; lane < lanes_; ++lane) {
      encoder.pull_back(row_span(rows_, lane).subspan(row * width, width),
                        &d_encoded(lane, row * encoder.size()), &d_row(lane, 0));
      for (int j = 0; j < n; ++j) {
        d_row(lane, j) += share * weights(step, j) * errors_(first + lane, j);
        d_changes(first + lane, j) = d_row(lane, j);
        pass_.d_outputs().row(j)[first + lane] = model.output_scale[j] * d_row(lane, j);
      }
    }
    pass_.backward(parameters, transposed_, {first, lanes_});
    if (step == 0) break;
    // Only the newest rows are forecasts, and have slopes to pass on.
    const LagBlocks forecast = model.linear.blocks().newest(step);
    const auto own = [&](auto view) {
      return view.slice_cols(view.cols - forecast.size(), forecast.size());
    };
    const kernels::View d_own = own(view_of(d_sums));
    kernels::multiply(pass_.first_deltas().slice_rows(first, lanes_), own(first_transposed_.view()),
                      d_own);
    kernels::multiply(view_of(d_changes).slice_rows(first, lanes_),
                      own(view_of(model.linear.weights)), d_own, {.accumulate = true});
    for (int lane = 0; lane < lanes_; ++lane)
      forecast.pull_back(d_own.row(lane), &d_encoded(lane, step * encoder.size()));
  }
  pass_.weight_gradient(view_of(sums_), d_parameters.data(), 0, 1, [](int, int) {});
  kernels::multiply_transposed(view_of(d_changes), view_of(sums_), view_of(d_linear));
}

}  // namespace inlier
