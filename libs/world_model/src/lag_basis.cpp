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

Matrix lag_basis(const Dataset& data, std::span<const std::int64_t> rows, const LagBlocks& blocks) {
  constexpr float kLeastSpread = 0.02F;  // Keeps a column that hardly moves from being blown up.
  constexpr std::int64_t kMostRows = 1024;
  const Encoder encoder(data.spec);
  const int size = encoder.size();
  const int newest = blocks.size() - size;
  Matrix basis = Matrix::Zero(blocks.size(), blocks.size());
  for (int block = 0; block < blocks.count(); ++block) {
    for (int i = 0; i < size; ++i) {
      auto feature = basis.col(block * size + i);
      feature[newest - block * size + i] = 1.0F / static_cast<float>(blocks.length(block));
      if (block > 0 && i < encoder.state_size()) feature[newest + i] = -1;
    }
  }

  const std::vector<std::int64_t> sample =
      thinned(std::vector(rows.begin(), rows.end()), kMostRows);
  Matrix sums(std::ssize(sample), blocks.size());
  std::vector<float> raw(static_cast<std::size_t>(blocks.window()) * data.spec.width());
  std::vector<float> encoded(static_cast<std::size_t>(blocks.window()) * size);
  for (int i = 0; i < sums.rows(); ++i) {
    copy_padded(data, sample[i], blocks.window(), raw.data());
    encoder.encode(raw, encoded.data());
    blocks.sum(encoded.data(), &sums(i, 0));
  }
  Eigen::RowVectorXf spread = (sums * basis).colwise().norm() / std::sqrt(sums.rows());
  spread.head(size) = spread.head(size).cwiseMax(1);
  basis.array().rowwise() /= spread.array().max(kLeastSpread);
  return basis;
}

}  // namespace inlier
