#pragma once

#include <string>
#include <vector>

namespace inlier::kernels {

/// The instruction sets that are built in and that this processor runs, best first.
std::vector<std::string> simd_targets();

/// Makes the whole process use one of them, for tests and benchmarks. The default is the best.
void use_simd_target(const std::string& name);

/// Runs only multiply-adds on registers for a moment, and returns float32 operations a second.
double measure_peak_flops();

}  // namespace inlier::kernels
