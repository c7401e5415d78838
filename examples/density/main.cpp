// A kernel density estimate of a standard normal sample, with no LibTorch.
#include <cstdio>
#include <inlier/density/kde.hpp>

int main() {
  inlier::Rng rng(1);
  inlier::Matrix points(100'000, 1);
  for (float& value : points.reshaped()) value = static_cast<float>(rng.normal());

  inlier::Kde kde({});
  kde.fit(points, /*periods=*/std::vector{0.0}, rng);

  const inlier::Matrix queries{{0}, {1}, {2}};
  std::vector<float> logs(queries.rows());
  kde.log_density(queries, logs);
  for (int i = 0; i < queries.rows(); ++i)
    std::printf("%g %.4f\n", queries(i, 0), std::exp(logs[i]));
}
