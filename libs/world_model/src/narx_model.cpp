#include "inlier/world_model/narx_model.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace inlier {

NarxModel::Pass::Pass(const NarxModel& model)
    : taps(model.taps().size()),
      factors(model.network_size()),
      hidden(model.hidden_size()),
      next(model.spec().observation_size()),
      free(next.size()),
      tap_slopes(taps.size(), next.size()) {}

NarxModel::NarxModel(Spec columns, std::vector<Tap> linear_taps,
                     const std::vector<Tap>& network_taps, int units, std::vector<Product> products)
    : spec_(std::move(columns)),
      taps_(std::move(linear_taps)),
      linear_size_(static_cast<int>(taps_.size())),
      units_(units),
      products_(std::move(products)) {
  taps_.insert(taps_.end(), network_taps.begin(), network_taps.end());
  const int n = spec_.observation_size();
  parameters.setZero(head_row(n));
  spread.setOnes(n);
  reach.setOnes(n);
  high.setConstant(n, std::numeric_limits<float>::max());
  low = -high;
}

void NarxModel::forward(const double* newest, Pass& pass) const {
  const int width = spec_.width();
  for (int i = 0; i < pass.taps.size(); ++i) pass.taps[i] = taps_[i].read(newest, width);
  const auto seen = pass.taps.tail(network_size());
  for (int unit = 0; unit < units_; ++unit)
    pass.hidden[unit] = std::tanh(parameters.segment(unit_row(unit), seen.size()).dot(seen));
  pass.factors = seen.cwiseMax(-kMostFactor).cwiseMin(kMostFactor);
  int at = units_;
  for (const auto& [a, b, c] : products_)
    pass.hidden[at++] = pass.factors[a] * pass.factors[b] * pass.factors[c];
  for (int j = 0; j < pass.next.size(); ++j) {
    const double next =
        newest[j] +
        spread[j] *
            parameters.segment(linear_row(j), linear_size_).dot(pass.taps.head(linear_size_)) +
        reach[j] * parameters.segment(head_row(j), hidden_size()).dot(pass.hidden);
    pass.next[j] = std::clamp(next, low[j], high[j]);
    pass.free[j] = pass.next[j] == next ? 1 : 0;
  }
}

void NarxModel::differentiate(Pass& pass) const {
  for (int j = 0; j < pass.next.size(); ++j) {
    pass.tap_slopes.col(j).head(linear_size_) =
        spread[j] * parameters.segment(linear_row(j), linear_size_);
    auto seen = pass.tap_slopes.col(j).tail(network_size());
    seen.setZero();
    int at = head_row(j) + units_;
    for (const auto& [a, b, c] : products_) {
      const double weight = reach[j] * parameters[at++];
      seen[a] += weight * pass.factors[b] * pass.factors[c];
      seen[b] += weight * pass.factors[a] * pass.factors[c];
      seen[c] += weight * pass.factors[a] * pass.factors[b];
    }
    for (int i = 0; i < seen.size(); ++i) {
      if (std::abs(pass.factors[i]) == kMostFactor) seen[i] = 0;
    }
    for (int unit = 0; unit < units_; ++unit) {
      const double slope = 1 - pass.hidden[unit] * pass.hidden[unit];
      seen += reach[j] * parameters[head_row(j) + unit] * slope *
              parameters.segment(unit_row(unit), seen.size());
    }
  }
}

void NarxModel::add_parameter_slopes(const Pass& pass, Eigen::MatrixXd& slopes) const {
  const auto seen = pass.taps.tail(network_size());
  for (int j = 0; j < pass.next.size(); ++j) {
    auto own = slopes.col(j);
    own.segment(linear_row(j), linear_size_) += spread[j] * pass.taps.head(linear_size_);
    own.segment(head_row(j), hidden_size()) += reach[j] * pass.hidden;
    for (int unit = 0; unit < units_; ++unit) {
      const double slope = 1 - pass.hidden[unit] * pass.hidden[unit];
      own.segment(unit_row(unit), seen.size()) +=
          reach[j] * parameters[head_row(j) + unit] * slope * seen;
    }
  }
}

void NarxModel::predict(const History& history, int first_lane, Rows next) const {
  const int rows = window();
  Pass pass(*this);
  std::vector<double> values;
  for (int i = 0; i < next.rows(); ++i) {
    unwrap(history.last(first_lane + i, rows), spec_, values);
    forward(&values[values.size() - spec_.width()], pass);
    for (int j = 0; j < next.cols(); ++j) {
      next(i, j) =
          static_cast<float>(spec_.observations[j].angle ? wrap_angle(pass.next[j]) : pass.next[j]);
    }
  }
}

Dynamics::PullBack NarxModel::pull_back(int /*lanes*/) const {
  return [this, rows = window(), pass = Pass(*this), values = std::vector<double>()](
             const History& history, const Matrix& d_next, Matrix& d_rows) mutable {
    const int width = spec_.width();
    for (int lane = 0; lane < history.lanes(); ++lane) {
      unwrap(history.last(lane, rows), spec_, values);
      const double* newest = &values[values.size() - width];
      forward(newest, pass);
      differentiate(pass);
      float* d_newest = &d_rows(lane, d_rows.cols() - width);
      for (int j = 0; j < d_next.cols(); ++j) {
        pass.free[j] *= d_next(lane, j);
        d_newest[j] += static_cast<float>(pass.free[j]);
      }
      for (int i = 0; i < std::ssize(taps_); ++i) {
        const Tap& tap = taps_[i];
        const double d_tap = pass.tap_slopes.row(i).dot(pass.free);
        d_newest[tap.column - tap.origin * width] +=
            static_cast<float>(d_tap * tap.origin_slope(newest, width));
        if (tap.form != Tap::Form::difference) continue;
        const auto share = static_cast<float>(d_tap * tap.block_slope());
        for (int back = tap.first; back < tap.last; ++back)
          d_newest[tap.column - back * width] += share;
      }
    }
  };
}

void NarxModel::checkpoint(Checkpoint& keep) {
  // Not as bytes, which would hold the struct's padding.
  std::vector<std::array<double, 7>> plain;
  plain.reserve(taps_.size());
  for (const Tap& tap : taps_) {
    plain.push_back({static_cast<double>(tap.form), 1.0 * tap.column, 1.0 * tap.origin,
                     1.0 * tap.first, 1.0 * tap.last, tap.centre, tap.scale});
  }
  keep("taps", plain);
  if (keep.restoring()) {
    taps_.clear();
    for (const auto& [form, column, origin, first, last, centre, scale] : plain) {
      taps_.push_back({static_cast<Tap::Form>(form), static_cast<int>(column),
                       static_cast<int>(origin), static_cast<int>(first), static_cast<int>(last),
                       centre, scale});
    }
  }
  keep("spec", spec_);
  keep("linear_size", linear_size_);
  keep("units", units_);
  keep("products", products_);
  keep("parameters", parameters);
  keep("spread", spread);
  keep("reach", reach);
  keep("low", low);
  keep("high", high);
}

std::vector<std::shared_ptr<const Dynamics>> NarxEnsemble::shared_members() const {
  return {members.begin(), members.end()};
}

void NarxEnsemble::checkpoint(Checkpoint& keep) {
  auto count = static_cast<std::int64_t>(members.size());
  keep("count", count);
  members.resize(count);
  for (std::int64_t k = 0; k < count; ++k) {
    if (keep.restoring()) members[k] = std::make_shared<NarxModel>();
    keep("member" + std::to_string(k), *members[k]);
  }
  keep("residuals", residuals);
}

}  // namespace inlier
