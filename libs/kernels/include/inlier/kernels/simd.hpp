#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inlier::kernels {

/// The instruction sets that are built in and that this processor runs, best first.
std::vector<std::string> simd_targets();

/// Makes the whole process use one of them, for tests and benchmarks. The default is the best.
void use_simd_target(const std::string& name);

/// bfloat16 rounds both factors of a wide product to 8 bits, and still sums in float32.
enum class Precision : std::uint8_t { float32, bfloat16 };

/// Whether the target in use multiplies bfloat16 faster. Where not, asking for it changes nothing.
bool has_fast_bfloat16();

/// Runs only multiply-adds on registers for a moment, and returns float32 operations a second.
double measure_peak_flops();

}  // namespace inlier::kernels
