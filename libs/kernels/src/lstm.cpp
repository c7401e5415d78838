#include "inlier/kernels/lstm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inlier/kernels/products.hpp"
#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lstm.cpp"
#include <hwy/foreach_target.h>

#include "simd_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace inlier::kernels::HWY_NAMESPACE {
namespace {

// gain * tanh(gain * x) + 1 - gain, which is the sigmoid for a gain of a half.
HWY_INLINE void activate(const View& values, float gain) {
  for (int row = 0; row < values.rows; ++row) {
    for (int at = 0; at < values.cols; at += kLanes) {
      const Vec tangent =
          hyperbolic_tangent(splat(gain) * load(values.row(row) + at, values.cols - at));
      store(hn::MulAdd(splat(gain), tangent, splat(1 - gain)), values.row(row) + at,
            values.cols - at);
    }
  }
}

// Activates the gates in place, and steps the cell. Short loops let the processor overlap them.
void cells(const View& gates, const ConstView& cell_before, const View& cell_after,
           const View& squashed_cell, const View& hidden) {
  const int units = hidden.cols;
  activate(gates.slice_cols(0, 2 * units), 0.5F);
  activate(gates.slice_cols(2 * units, units), 1);
  activate(gates.slice_cols(3 * units, units), 0.5F);
  for (int row = 0; row < gates.rows; ++row) {
    for (int at = 0; at < units; at += kLanes) {
      const int count = units - at;
      const float* const gate = gates.row(row) + at;
      const Vec cell = hn::MulAdd(load(gate + units, count), load(cell_before.row(row) + at),
                                  load(gate, count) * load(gate + 2 * units, count));
      const Vec squashed = hyperbolic_tangent(cell);
      store(cell, cell_after.row(row) + at);
      store(squashed, squashed_cell.row(row) + at);
      store(load(gate + 3 * units, count) * squashed, hidden.row(row) + at, count);
    }
  }
}

// Replaces the gates by the derivatives by their inputs, and carries d_cell one step back.
void cells_backward(const View& gates, const ConstView& cell_before, const ConstView& squashed_cell,
                    const ConstView& d_hidden, const View& d_cell) {
  const int units = d_hidden.cols;
  const Vec one = splat(1);
  for (int row = 0; row < gates.rows; ++row) {
    for (int at = 0; at < units; at += kLanes) {
      const int count = units - at;
      float* const gate = gates.row(row) + at;
      const Vec input = load(gate, count);
      const Vec forget = load(gate + units, count);
      const Vec candidate = load(gate + 2 * units, count);
      const Vec output = load(gate + 3 * units, count);
      const Vec squashed = load(squashed_cell.row(row) + at);
      const Vec from_above = load(d_hidden.row(row) + at);
      const Vec slope = hn::MulAdd(from_above * output, hn::NegMulAdd(squashed, squashed, one),
                                   load(d_cell.row(row) + at));
      const Vec before = load(cell_before.row(row) + at);
      store(slope * candidate * input * (one - input), gate, count);
      store(slope * before * forget * (one - forget), gate + units, count);
      store(slope * input * hn::NegMulAdd(candidate, candidate, one), gate + 2 * units, count);
      store(from_above * squashed * output * (one - output), gate + 3 * units, count);
      store(slope * forget, d_cell.row(row) + at);
    }
  }
}

}  // namespace
}  // namespace inlier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier::kernels {

HWY_EXPORT(cells);
HWY_EXPORT(cells_backward);

namespace {

void clear(View values) { std::fill_n(values.data, values.rows * values.stride, 0.0F); }

}  // namespace

Lstm::Lstm(int input_count, int unit_count, int output_count)
    : inputs(input_count),
      units(unit_count),
      gates(Layer::append(size, inputs + units, 4 * units, 4 * units)),
      head(Layer::append(size, output_count, units, output_count)) {}

void Lstm::initialise(float* parameters, Rng& rng) const {
  gates.randomise(parameters, 1 / std::sqrt(units), rng);
  // Few inputs need larger weights than PyTorch gives them, or the gates start all but linear.
  const View weights = gates.weights.in(parameters);
  const double bound = std::sqrt(3.0 / inputs);
  for (int row = 0; row < inputs; ++row) {
    std::generate_n(weights.row(row), weights.cols,
                    [&] { return static_cast<float>(rng.uniform(-bound, bound)); });
  }
}

LstmPass::LstmPass(const Lstm& lstm, int window, int batch, bool for_training)
    : lstm_(lstm), window_(window), outputs_(lstm.head.bias.cols, batch) {
  steps_.resize(for_training ? window + 1 : 1);
  for (Step& step : steps_) {
    step = {Table(batch, lstm.inputs + lstm.units), Table(batch, 4 * lstm.units),
            Table(batch, lstm.units), Table(batch, lstm.units)};
  }
  if (!for_training) return;
  recurrent_transposed_ = Table(4 * lstm.units, lstm.units);
  d_hidden_ = d_cell_ = Table(batch, lstm.units);
}

ConstView LstmPass::forward(const float* parameters, ConstView windows) {
  const int batch = windows.rows;
  const auto hidden_before = [&](int time) {
    return step(time).joined.view().slice_rows(0, batch).slice_cols(lstm_.inputs, lstm_.units);
  };
  clear(step(0).cell.view());
  for (int time = 0; time < window_; ++time) {
    Step& now = step(time);
    for (int row = 0; row < batch; ++row) {
      std::copy_n(windows.row(row) + time * lstm_.inputs, lstm_.inputs, now.joined.row(row));
    }
    // The first step has no previous output to multiply.
    const int depth = time == 0 ? lstm_.inputs : lstm_.inputs + lstm_.units;
    const View gates = now.gates.view().slice_rows(0, batch);
    multiply(now.joined.view(), lstm_.gates.weights.in(parameters).slice_rows(0, depth), gates,
             {.bias = parameters + lstm_.gates.bias.offset});
    HWY_DYNAMIC_DISPATCH(cells)(gates, now.cell.view(), step(time + 1).cell.view(),
                                now.squashed_cell.view(), hidden_before(time + 1));
  }
  const View outputs = outputs_.view().slice_cols(0, batch);
  dots(lstm_.head.weights.in(parameters), hidden_before(window_),
       parameters + lstm_.head.bias.offset, outputs);
  return outputs;
}

template <class Visit>
void LstmPass::unroll_back(const float* parameters, ConstView d_outputs, Visit visit) {
  const int batch = d_outputs.cols;
  const View d_hidden = d_hidden_.view().slice_rows(0, batch);
  multiply_transposed(d_outputs, lstm_.head.weights.in(parameters), d_hidden);
  if (window_ > 1) {
    transpose(lstm_.gates.weights.in(parameters).slice_rows(lstm_.inputs, lstm_.units),
              recurrent_transposed_.view());
  }
  clear(d_cell_.view());
  for (int time = window_ - 1; time >= 0; --time) {
    Step& now = step(time);
    const View d_gates = now.gates.view().slice_rows(0, batch);
    HWY_DYNAMIC_DISPATCH(cells_backward)(d_gates, now.cell.view(), now.squashed_cell.view(),
                                         d_hidden, d_cell_.view());
    visit(time, d_gates);
    if (time > 0) multiply(d_gates, recurrent_transposed_.view(), d_hidden);
  }
}

void LstmPass::backward(const float* parameters, ConstView d_outputs, float* gradient) {
  const int batch = d_outputs.cols;
  std::fill_n(gradient, lstm_.size, 0.0F);
  multiply(d_outputs,
           step(window_).joined.view().slice_rows(0, batch).slice_cols(lstm_.inputs, lstm_.units),
           lstm_.head.weights.in(gradient));
  for (int j = 0; j < d_outputs.rows; ++j) {
    gradient[lstm_.head.bias.offset + j] = std::reduce(d_outputs.row(j), d_outputs.row(j) + batch);
  }
  unroll_back(parameters, d_outputs, [&](int time, ConstView d_gates) {
    const int depth = time == 0 ? lstm_.inputs : lstm_.inputs + lstm_.units;
    multiply_transposed(step(time).joined.view(), d_gates,
                        lstm_.gates.weights.in(gradient).slice_rows(0, depth),
                        {.accumulate = true});
    sum_rows(d_gates, gradient + lstm_.gates.bias.offset, /*accumulate=*/true);
  });
}

void LstmPass::input_gradient(const float* parameters, ConstView d_outputs, View d_windows) {
  const ConstView weights = lstm_.gates.weights.in(parameters).slice_rows(0, lstm_.inputs);
  unroll_back(parameters, d_outputs, [&](int time, ConstView d_gates) {
    dots(d_gates, weights, nullptr, d_windows.slice_cols(time * lstm_.inputs, lstm_.inputs));
  });
}

}  // namespace inlier::kernels
#endif
