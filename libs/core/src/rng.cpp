#include "inlier/core/rng.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace inlier {
namespace {

// SplitMix64: a bijection in which every input bit moves every output bit.
std::uint64_t mix(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

}  // namespace

Rng::Rng(std::uint64_t seed) {
  for (std::uint64_t& word : state_) word = seed = mix(seed);
}

Rng Rng::fork(std::string_view name, std::uint64_t index) const {
  std::uint64_t seed = fingerprint(name, index);
  for (const std::uint64_t word : state_) seed = mix(seed ^ word);
  return Rng(seed);
}

// Marsaglia's polar method. The second draw is dropped, so that the state is the four words alone.
double Rng::normal() {
  while (true) {
    const double x = uniform(-1, 1);
    const double y = uniform(-1, 1);
    const double squared = x * x + y * y;
    if (squared > 0 && squared < 1) return x * std::sqrt(-2 * std::log(squared) / squared);
  }
}

std::uint64_t fingerprint(std::string_view bytes, std::uint64_t seed) {
  std::uint64_t result = mix(mix(seed) ^ bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(result)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof(word), bytes.size() - at));
    result = mix(result ^ word);
  }
  return result;
}

}  // namespace inlier
