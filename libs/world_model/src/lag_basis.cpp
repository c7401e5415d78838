#include "inlier/world_model/lag_basis.hpp"

#include <algorithm>

#include "inlier/core/features.hpp"

namespace inlier {

void copy_padded(const Dataset& data, std::int64_t last, int count, float* out) {
  const Spec& spec = data.spec;
  const std::int64_t begin = data.episode_of(last).begin;
  const auto real = static_cast<int>(std::min<std::int64_t>(count, last - begin + 1));
  for (int row = real; row < count; ++row) {
    out = std::copy_n(&data.rows(begin, 0), spec.state_size(), out);
    for (const Variable& action : spec.actions) *out++ = static_cast<float>(action.mean);
  }
  std::ranges::copy(data.window(last, real), out);
}

Matrix lag_basis(const Dataset& data, std::span<const std::int64_t> rows, int window, int most) {
  constexpr float kLeastSpread = 0.02F;  // Keeps a column that hardly moves from being blown up.
  constexpr std::int64_t kMostRows = 1024;
  const Encoder encoder(data.spec);
  const int size = encoder.size();
  std::vector<int> edges = {0, 1};
  while (edges.back() < window && std::ssize(edges) * size <= most)
    edges.push_back(std::min(window, edges.back() + std::max(1, edges.back() / 3)));

  Matrix basis = Matrix::Zero(window * size, (std::ssize(edges) - 1) * size);
  for (int block = 0; block + 1 < std::ssize(edges); ++block) {
    const float share = 1.0F / static_cast<float>(edges[block + 1] - edges[block]);
    for (int i = 0; i < size; ++i) {
      auto feature = basis.col(block * size + i);
      for (int back = edges[block]; back < edges[block + 1]; ++back)
        feature[(window - 1 - back) * size + i] = share;
      if (block > 0 && i < encoder.state_size()) feature[(window - 1) * size + i] = -1;
    }
  }

  const std::vector<std::int64_t> sample = thinned({rows.begin(), rows.end()}, kMostRows);
  Matrix encoded(std::ssize(sample), window * size);
  std::vector<float> raw(static_cast<std::size_t>(window) * data.spec.width());
  for (int i = 0; i < encoded.rows(); ++i) {
    copy_padded(data, sample[i], window, raw.data());
    encoder.encode(raw, &encoded(i, 0));
  }
  Eigen::RowVectorXf spread = (encoded * basis).colwise().norm() / std::sqrt(encoded.rows());
  spread.head(size) = spread.head(size).cwiseMax(1);
  basis.array().rowwise() /= spread.array().max(kLeastSpread);
  return basis;
}

}  // namespace inlier
