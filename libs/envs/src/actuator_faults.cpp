#include "inlier/envs/actuator_faults.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr double kGainSpread = 2;

}  // namespace

ActuatorFaults::ActuatorFaults(const Spec& spec, int lanes, int window, Options options)
    : spec_(spec),
      options_(options),
      transparent_(spec.state_size() == spec.measured_size() && options.offset == 0 &&
                   options.delay == 0),
      gains_(Matrix::Ones(lanes, spec.action_size())),
      shifts_(Matrix::Zero(lanes, spec.action_size())),
      delays_(lanes),
      received_(spec.plant(), transparent_ ? 0 : lanes, window) {}

void ActuatorFaults::draw(int lane, Rng& rng, Rows rows) {
  if (options_.delay > 0) delays_[lane] = static_cast<int>(rng.index(options_.delay + 1));
  for (int j = 0; options_.offset > 0 && j < spec_.action_size(); ++j) {
    const Variable& action = spec_.actions[j];
    if (action.is_discrete()) continue;  // Its logged levels must stay levels.
    const double gain = std::exp(kGainSpread * options_.offset * rng.uniform(-1, 1));
    const double offset = options_.offset * (action.high - action.low) * rng.uniform(-1, 1);
    gains_(lane, j) = static_cast<float>(gain);
    shifts_(lane, j) = static_cast<float>(offset + (1 - gain) * action.mean);
    auto logged = rows.col(spec_.state_size() + j).array();
    logged = ((logged - shifts_(lane, j)) / gains_(lane, j))
                 .max(static_cast<float>(action.low))
                 .min(static_cast<float>(action.high));
  }
}

int ActuatorFaults::sent_offset(int lane, int rows) const {
  return rows - received_.window() - delays_[lane];
}

const History& ActuatorFaults::received(const History& sent) {
  if (transparent_) return sent;
  const int window = received_.window();
  const int measured = spec_.measured_size();
  const int width = spec_.width();
  const int narrow = measured + spec_.action_size();
  for (int lane = 0; lane < sent.lanes(); ++lane) {
    const float* newest = sent.last(lane, window).data();
    float* out = received_.rewrite(lane, sent.known(lane)).data();
    if (narrow == width) std::copy_n(newest, window * width, out);
    for (int j = 0; narrow < width && j < measured; ++j) {
      for (int row = 0; row < window; ++row) out[row * narrow + j] = newest[row * width + j];
    }
    const int offset = sent_offset(lane, sent.window());
    for (int j = 0; j < spec_.action_size(); ++j) {
      const float* actions = sent.last(lane, sent.window()).data() + spec_.state_size() + j;
      const float gain = gains_(lane, j);
      const float shift = shifts_(lane, j);
      for (int row = 0; row < window; ++row) {
        out[row * narrow + measured + j] =
            gain * actions[std::max(row + offset, 0) * width] + shift;
      }
    }
  }
  return received_;
}

void ActuatorFaults::pull_back(const Matrix& d_received, Matrix& d_sent) const {
  const int window = received_.window();
  const int measured = spec_.measured_size();
  const int width = spec_.width();
  const int narrow = measured + spec_.action_size();
  const int observations = spec_.observation_size();
  const int rows = static_cast<int>(d_sent.cols()) / width;
  for (int lane = 0; lane < d_sent.rows(); ++lane) {
    const float* in = row_span(d_received, lane).last(window * narrow).data();
    float* newest = &d_sent(lane, (rows - window) * width);
    for (int row = 0; row < window; ++row) {
#pragma omp simd
      for (int j = 0; j < observations; ++j) newest[row * width + j] += in[row * narrow + j];
    }
    const int offset = sent_offset(lane, rows);
    for (int j = 0; j < spec_.action_size(); ++j) {
      float* actions = &d_sent(lane, spec_.state_size() + j);
      const float gain = gains_(lane, j);
      for (int row = 0; row < window; ++row)
        actions[std::max(row + offset, 0) * width] += gain * in[row * narrow + measured + j];
    }
  }
}

void ActuatorFaults::checkpoint(Checkpoint& keep) {
  keep("gains", gains_);
  keep("shifts", shifts_);
  keep("delays", delays_);
}

}  // namespace inlier
