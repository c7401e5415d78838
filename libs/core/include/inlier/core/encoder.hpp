#pragma once

#include <span>
#include <string>
#include <vector>

#include "inlier/core/graph.hpp"
#include "inlier/core/matrix.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// Turns rows into numbers near unit size: columns are standardised, and an angle becomes its
/// cosine and sine. Forecasts are left out.
class Encoder {
 public:
  explicit Encoder(const Spec& spec);

  /// The size of an encoded row, and of its leading part that comes from the state.
  [[nodiscard]] int size() const { return static_cast<int>(source_.size()); }
  [[nodiscard]] int state_size() const { return state_size_; }

  /// Encodes each of the whole rows in `rows`.
  void encode(std::span<const float> rows, float* out) const;
  /// Adds to `d_rows` what a derivative by the encoded rows implies.
  void pull_back(std::span<const float> rows, const float* d_encoded, float* d_rows) const;

  /// Keeps sums and differences finite for any finite input.
  static constexpr float kMostEncoded = 1e4F;
  /// `PREFIX_source`, `PREFIX_centre` and `PREFIX_scale`.
  [[nodiscard]] Archive weights(const std::string& prefix) const;
  /// encode(), in a graph that holds those weights.
  static graph::Value describe(graph::Value rows, const std::string& prefix);

 private:
  int width_;
  int state_size_ = 0;
  std::vector<std::int64_t>
      source_;  // An index into the row, its cosines and its sines, end to end.
  std::vector<float> centre_;
  std::vector<float> scale_;
  // Where each column becomes one number: those two, repeated for several rows.
  Eigen::ArrayXf run_centre_;
  Eigen::ArrayXf run_scale_;
};

}  // namespace inlier
