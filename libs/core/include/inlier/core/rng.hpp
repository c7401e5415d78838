#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace inlier {

/// xoshiro256++, with draws that do not depend on the standard library's version.
class Rng {
 public:
  explicit Rng(std::uint64_t seed);

  /// An independent generator named after its use. This one does not advance.
  [[nodiscard]] Rng fork(std::string_view name, std::uint64_t index = 0) const;

  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0];
    const std::uint64_t shifted = state_[1] << 17;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// In [0, count).
  std::int64_t index(std::int64_t count) {
    return static_cast<std::int64_t>(uniform() * static_cast<double>(count));
  }
  double normal();

  template <class T>
  void shuffle(std::span<T> items) {
    for (auto i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[index(i)]);
  }

 private:
  std::array<std::uint64_t, 4> state_{};
};

/// A 64-bit fingerprint, to notice changes; it does not resist forgery. Chain it through `seed`.
std::uint64_t fingerprint(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace inlier
