#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/density/region.hpp"
#include "inlier/density/register.hpp"
#include "inlier/envs/pendulum.hpp"

namespace inlier {

/// Random torques, in episodes that stop on entering the band.
inline Dataset paper_logs(std::uint64_t seed, int episodes = 2000) {
  const Pendulum pendulum({});
  Rng rng(seed);
  Dataset data{.spec = pendulum.spec()};
  std::vector<float> cells;
  for (int episode = 0; episode < episodes; ++episode) {
    const std::int64_t begin = std::ssize(cells) / 3;
    std::vector<double> state = pendulum.start(episode, rng);
    for (int step = 0; step < pendulum.episode_length() && !Pendulum::in_band(state[0]); ++step) {
      std::array<float, 3> row{0, 0, static_cast<float>(rng.uniform(-2, 2))};
      pendulum.observe(state, rng, std::span(row).first(2));
      cells.insert(cells.end(), row.begin(), row.end());
      pendulum.step(state, std::span(row).last(1), rng);
    }
    if (std::ssize(cells) / 3 > begin) data.episodes.push_back({begin, std::ssize(cells) / 3});
  }
  data.rows = Eigen::Map<Matrix>(cells.data(), std::ssize(cells) / 3, 3);
  return data;
}

/// Observations x0, x1... with no actions, cut into episodes of `length` rows.
inline Dataset logs_of(Matrix rows, std::int64_t length = 100) {
  Dataset data{.rows = std::move(rows)};
  for (int i = 0; i < data.rows.cols(); ++i) {
    data.spec.observations.push_back({.name = fmt::format("x{}", i)});
  }
  for (std::int64_t begin = 0; begin < data.rows.rows(); begin += length) {
    data.episodes.push_back({begin, std::min<std::int64_t>(begin + length, data.rows.rows())});
  }
  return data;
}

inline Matrix normal_rows(Eigen::Index rows, Eigen::Index columns, Rng rng) {
  Matrix values(rows, columns);
  for (float& value : std::span(values.data(), values.size())) value = rng.normal();
  return values;
}

/// Noisy sensors, each a bent mixture of slowly drifting hidden states, which are half as many.
inline Matrix trajectories(Eigen::Index rows, Eigen::Index columns, const Rng& rng) {
  constexpr float kMemory = 0.95F;
  const Eigen::Index hidden = (columns + 1) / 2;
  Matrix states = normal_rows(rows, hidden, rng.fork("states"));
  for (Eigen::Index i = 1; i < rows; ++i) {
    states.row(i) = kMemory * states.row(i - 1) + std::sqrt(1 - kMemory * kMemory) * states.row(i);
  }
  const Matrix mixing = normal_rows(hidden, columns, rng.fork("mixing")).colwise().normalized();
  const Matrix mixed = states * mixing;
  return mixed.array() + 0.5F * (2 * mixed.array()).sin() +
         0.1F * normal_rows(rows, columns, rng.fork("noise")).array();
}

/// The region that a config's `density` object describes, not yet fitted.
inline Region region_from(const Json& config, const Spec& spec) {
  Registry registry;
  register_densities(registry);
  Keys keys(config, "density");
  RegionOptions options;
  options.keys(keys);
  const auto recipe = registry.densities.read(keys, default_density_kind(options, spec));
  keys.finish();
  return {options, spec, recipe.make()};
}

inline Region fitted(const Json& config, const Dataset& data) {
  Region region = region_from(config, data.spec);
  region.fit(data, split(data, Rng(1)), Rng(2));
  return region;
}

struct Measured {
  std::vector<float> depth;
  std::vector<std::uint8_t> outside;

  Measured(const Region& region, const Matrix& states)
      : depth(states.rows()), outside(states.rows()) {
    region.measure(states, depth, outside);
  }

  [[nodiscard]] double share_outside() const {
    return static_cast<double>(std::ranges::count(outside, 1)) / std::ssize(outside);
  }
  [[nodiscard]] double share_penalised() const {
    return 1 - static_cast<double>(std::ranges::count(depth, 0.0F)) / std::ssize(depth);
  }
  bool operator==(const Measured&) const = default;
};

/// The first and last angles of the left half circle that are flagged, in degrees.
template <class Flags>
std::pair<double, double> flagged_degrees(const Region& region, Flags Measured::* flags) {
  Matrix states = Matrix::Zero(1800, 2);
  states.col(0).setLinSpaced(0, std::numbers::pi * 1799 / 1800);
  const Flags flagged = Measured(region, states).*flags;
  std::pair<double, double> range(180, 0);
  for (int i = 0; i < states.rows(); ++i) {
    if (flagged[i] > 0) range = {std::min(range.first, i / 10.0), i / 10.0};
  }
  return range;
}

inline Matrix states_of(const Dataset& data, const Part& part) {
  return data.rows(anchors(part, 1, 0), Eigen::seqN(0, data.spec.state_size()));
}

/// Every column keeps its values, and loses its ties to the others.
inline Matrix shuffled_columns(const Matrix& rows, Rng rng) {
  Matrix columns = rows.transpose();
  for (Eigen::Index i = 0; i < columns.rows(); ++i) rng.shuffle(row_span(columns, i));
  return columns.transpose();
}

}  // namespace inlier
