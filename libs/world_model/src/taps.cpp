#include "inlier/world_model/taps.hpp"

#include <algorithm>

namespace inlier {
namespace {

// An input's differences stay in its own deviations. Scaled up, those of a slow input would get
// weights that the logs never test, and that a policy would exploit.
void scale_observed_differences(std::vector<Tap>& taps, const Dataset& data, const Part& part) {
  constexpr double kLeastSpread = 1e-6;  // Deviations.
  const int window = window_of(taps);
  const int width = data.spec.width();
  const std::vector<std::int64_t> rows = thinned(Anchors(part, window, 0), 4096);
  std::vector<double> squares(taps.size());
  std::vector<double> values;
  for (const std::int64_t row : rows) {
    unwrap(data.window(row, window), data.spec, values);
    for (std::size_t i = 0; i < taps.size(); ++i)
      squares[i] += std::pow(taps[i].read(&values[values.size() - width], width), 2);
  }
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (taps[i].form != Tap::Form::difference || taps[i].column >= data.spec.observation_size())
      continue;
    const double spread = std::sqrt(squares[i] / static_cast<double>(rows.size()));
    if (spread > kLeastSpread) taps[i].scale /= spread;
  }
}

}  // namespace

double Tap::read(const double* newest, int width) const {
  const double value = newest[column - origin * width];
  switch (form) {
    case Form::one:
      return 1;
    case Form::level:
      return (value - centre) * scale;
    case Form::cosine:
      return (std::cos(value) - centre) * scale;
    case Form::sine:
      return (std::sin(value) - centre) * scale;
    case Form::difference:
      break;
  }
  double sum = 0;
  for (int back = first; back < last; ++back) sum += newest[column - back * width] - value;
  return sum * block_slope();
}

double Tap::origin_slope(const double* newest, int width) const {
  switch (form) {
    case Form::one:
      return 0;
    case Form::level:
      return scale;
    case Form::cosine:
      return -std::sin(newest[column - origin * width]) * scale;
    case Form::sine:
      return std::cos(newest[column - origin * width]) * scale;
    case Form::difference:
      break;
  }
  return -scale;
}

std::vector<int> Memory::edges() const {
  const int blocks = std::min(count, rows);
  std::vector<int> result;
  for (int i = 0; i < blocks; ++i) {
    const double geometric = i == 0 ? 1 : std::pow(rows, static_cast<double>(i) / (blocks - 1));
    result.push_back(std::max(i + 1, static_cast<int>(std::lround(geometric))));
  }
  return result;
}

std::vector<Tap> make_taps(const Dataset& data, const Part& part, Memory memory,
                           std::span<const int> delays) {
  using Form = Tap::Form;
  const std::vector<int> edges = memory.edges();
  std::vector<Tap> taps(1);
  for (int column = 0; column < data.spec.width(); ++column) {
    const Variable& variable = data.spec.column(column);
    const int delay = delays.empty() ? 0 : delays[column];
    const auto add = [&](Form form, int first, int last, double centre, double deviation) {
      taps.push_back({form, column, delay, delay + first, delay + last, centre, 1 / deviation});
    };
    if (variable.angle && column < data.spec.state_size()) {
      const bool turns = variable.deviation >= 1;
      const double deviation = turns ? 1 : variable.deviation;
      add(Form::cosine, 0, 1, turns ? 0 : std::cos(variable.mean), deviation);
      add(Form::sine, 0, 1, turns ? 0 : std::sin(variable.mean), deviation);
    } else {
      add(Form::level, 0, 1, variable.mean, variable.deviation);
    }
    for (std::size_t i = 1; i < edges.size(); ++i)
      add(Form::difference, edges[i - 1], edges[i], 0, variable.deviation);
  }
  scale_observed_differences(taps, data, part);
  return taps;
}

int window_of(std::span<const Tap> taps) {
  return std::ranges::max_element(taps, {}, &Tap::last)->last;
}

void unwrap(std::span<const float> rows, const Spec& spec, std::vector<double>& out) {
  out.assign(rows.begin(), rows.end());
  const int width = spec.width();
  for (int column = 0; column < spec.state_size(); ++column) {
    if (!spec.column(column).angle) continue;
    for (std::size_t at = column + width; at < out.size(); at += width)
      out[at] = out[at - width] + wrap_angle(out[at] - out[at - width]);
  }
}

}  // namespace inlier
