// The path for Intel's matrix unit, on an emulation, so that any processor with AVX-512 checks it.
#include "amx.hpp"

#include <gtest/gtest.h>

#include <bit>

#include "inlier/core/matrix.hpp"
#include "inlier/core/rng.hpp"
#include "inlier/kernels/products.hpp"

namespace inlier::kernels {
namespace {

class Emulation {
 public:
  static inline int uses = 0;
  Emulation() { ++uses; }

  template <int... kAll>
  void zero() {
    (tiles_[kAll].setZero(), ...);
  }
  template <int kTo>
  void load(const float* from, std::ptrdiff_t stride) {
    for (int row = 0; row < kLine; ++row)
      std::copy_n(from + row * stride, kLine, &tiles_[kTo](row, 0));
  }
  template <int kFrom>
  void store(float* to, std::ptrdiff_t stride) {
    for (int row = 0; row < kLine; ++row)
      std::copy_n(&tiles_[kFrom](row, 0), kLine, to + row * stride);
  }
  template <int kSums, int kLeft, int kRight>
  void multiply_add() {
    for (const int shift : {0, 16}) {
      const auto half = [&](float pair) {
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(pair) >> shift << 16);
      };
      tiles_[kSums] += tiles_[kLeft].unaryExpr(half).lazyProduct(tiles_[kRight].unaryExpr(half));
    }
  }

 private:
  std::array<Eigen::Matrix<float, kLine, kLine, Eigen::RowMajor>, 8> tiles_;
};

TEST(Amx, ProductsAreThoseOfTheRoundedFactors) {
  if (std::ranges::count(simd_targets(), "AVX3") == 0) GTEST_SKIP() << "it needs AVX-512";
  use_simd_target("AVX3");
  const amx::Product own = std::exchange(amx::product(), amx::multiply_on<Emulation>);
  Rng rng(1);
  const auto random = [&](int rows, int cols) -> Matrix {
    return Matrix::NullaryExpr(rows, cols, [&] { return static_cast<float>(rng.uniform(-1, 1)); });
  };
  const auto rounded = [](const Matrix& values) -> Eigen::MatrixXd {
    return values.cast<Eigen::bfloat16>().cast<double>();
  };
  for (int trial = 0; trial < 30; ++trial) {
    const int m = 1 + static_cast<int>(rng.index(100));
    const int k = 1 + static_cast<int>(rng.index(100));
    const int n = 64 << trial % 2;
    const Matrix a = random(m, k);
    const Matrix b = random(k, n);
    const Matrix bias = random(1, n);
    const Matrix gate = random(m, n);
    const Eigen::ArrayXXd exact = rounded(a).lazyProduct(rounded(b));
    Matrix c(m, n);
    const auto expect = [&](const Eigen::ArrayXXd& wanted) {
      EXPECT_LT((c.cast<double>().array() - wanted).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-5)
          << m << " " << k << " " << n;
    };
    multiply(view_of(a), view_of(b), view_of(c),
             {.bias = bias.data(), .relu = true, .precision = Precision::bfloat16});
    expect((exact + bias.cast<double>().replicate(m, 1).array()).max(0));
    multiply(view_of(a), view_of(b), view_of(c),
             {.gate = view_of(gate), .precision = Precision::bfloat16});
    expect((gate.array() > 0).select(exact, 0));
    const Matrix a_turned = a.transpose();
    c = gate;
    multiply_transposed(view_of(a_turned), view_of(b), view_of(c),
                        {.accumulate = true, .precision = Precision::bfloat16});
    expect(exact + gate.cast<double>().array());
  }
  EXPECT_GE(Emulation::uses, 90);
  amx::product() = own;
}

}  // namespace
}  // namespace inlier::kernels
