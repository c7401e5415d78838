#include <gtest/gtest.h>

#include "inlier/kernels/adam.hpp"
#include "inlier/kernels/gaussian.hpp"
#include "inlier/kernels/products.hpp"
#include "inlier/kernels/simd.hpp"

namespace inlier::kernels {
namespace {

class OnEachTarget : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { use_simd_target(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(Kernels, OnEachTarget, ::testing::ValuesIn(simd_targets()));

// Without padding, so that a sanitiser sees any access past an edge.
Matrix random_matrix(int rows, int cols, Rng& rng) {
  return Matrix::NullaryExpr(rows, cols, [&] { return static_cast<float>(rng.uniform(-1, 1)); });
}

TEST_P(OnEachTarget, ProductsMatchFloat64OnRandomShapes) {
  Rng rng(1);
  for (int trial = 0; trial < 60; ++trial) {
    const auto size = [&] { return 1 + static_cast<int>(rng.index(trial % 6 == 0 ? 200 : 70)); };
    const int m = size();
    const int k = size();
    const int n = size();
    const Matrix a = random_matrix(m, k, rng);
    const Matrix b = random_matrix(k, n, rng);
    const Matrix bias = random_matrix(1, n, rng);
    const Matrix gate = random_matrix(m, n, rng);
    const Eigen::ArrayXXd exact = a.cast<double>().lazyProduct(b.cast<double>());
    Matrix c(m, n);
    const auto expect = [&](const Eigen::ArrayXXd& wanted) {
      EXPECT_LT((c.cast<double>().array() - wanted).abs().maxCoeff(), 2e-7 * (k + 4))
          << m << " " << k << " " << n;
    };
    multiply(view_of(a), view_of(b), view_of(c), {.bias = bias.data(), .relu = true});
    expect((exact + bias.cast<double>().replicate(m, 1).array()).max(0));
    multiply(view_of(a), view_of(b), view_of(c), {.gate = view_of(gate)});
    expect((gate.array() > 0).select(exact, 0));

    Matrix a_turned(k, m);
    Matrix b_turned(n, k);
    transpose(view_of(a), view_of(a_turned));
    transpose(view_of(b), view_of(b_turned));
    EXPECT_TRUE(a_turned == a.transpose());
    c = gate;
    multiply_transposed(view_of(a_turned), view_of(b), view_of(c), {.accumulate = true});
    expect(exact + gate.cast<double>().array());
    dots(view_of(a), view_of(b_turned), nullptr, view_of(c));
    expect(exact);
  }
}

TEST_P(OnEachTarget, Bfloat16ProductsAreExactForSmallWholeNumbers) {
  Rng rng(1);
  for (int trial = 0; trial < 30; ++trial) {
    const int m = 1 + static_cast<int>(rng.index(70));
    const int k = 1 + static_cast<int>(rng.index(70));
    const int n = 64 << trial % 2;
    const Matrix a = (100 * random_matrix(m, k, rng)).array().round();
    const Matrix b = (100 * random_matrix(k, n, rng)).array().round();
    const Matrix a_turned = a.transpose();
    Matrix c(m, n);
    multiply(view_of(a), view_of(b), view_of(c), {.precision = Precision::bfloat16});
    EXPECT_TRUE(c == a.lazyProduct(b));
    multiply_transposed(view_of(a_turned), view_of(b), view_of(c),
                        {.accumulate = true, .precision = Precision::bfloat16});
    EXPECT_TRUE(c == 2 * a.lazyProduct(b));
  }
}

TEST_P(OnEachTarget, NormalDrawsHaveTheRightMomentsAndTails) {
  constexpr int kCount = 400'000;
  Table draws(1, kCount);
  Rng rng(1);
  fill_normal(rng, draws.view());
  const Eigen::ArrayXd values = Eigen::Map<const Vector>(draws.row(0), kCount).cast<double>();
  // Each tolerance is four standard errors.
  EXPECT_NEAR(values.mean(), 0, 0.0064);
  EXPECT_NEAR(values.square().mean(), 1, 0.009);
  EXPECT_NEAR(static_cast<double>((values > 2).count()) / kCount, 0.02275, 0.001);
}

TEST_P(OnEachTarget, TheSquashedGaussianStaysFiniteWhereTanhSaturates) {
  Table head(2, 3);
  const Table noise(1, 3);
  Table actions(1, 3);
  Table slopes(2, 3);
  head.row(0)[1] = 20;
  head.row(0)[2] = -1e6;
  std::array<float, 3> log_probability{};
  squash(head.view(), noise.view(), actions.view(), log_probability.data());
  EXPECT_NEAR(log_probability[0], -0.918939, 1e-6);
  EXPECT_NEAR(log_probability[1], 37.694767, 1e-5);
  EXPECT_EQ(actions.row(0)[2], -1);
  squash_backward(head.view(), noise.view(), actions.view(), noise.view(), 1, slopes.view());
  EXPECT_EQ(slopes.row(0)[1], 2);
  EXPECT_EQ(slopes.row(0)[2], -2);
}

// PyTorch's Adam gives the same; a cold optimiser would give 0.
TEST_P(OnEachTarget, AdamResumesWithItsMoments) {
  const auto step = [](Parameters& weights, float gradient) {
    weights.gradient[0] = gradient;
    weights.begin_step(0.1);
    weights.apply();
  };
  Parameters first(1);
  step(first, 1);
  Parameters second(1);
  Checkpoint::restore(second, Checkpoint::save(first));
  step(second, -1);
  EXPECT_NEAR(second.values[0], -0.094737, 1e-6);
}

}  // namespace
}  // namespace inlier::kernels
