#pragma once

#include <chrono>

#include "inlier/core/archive.hpp"
#include "inlier/core/files.hpp"

// What the benchmark programs share.
namespace inlier {

template <class Work>
double microseconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

/// A file of float32 rows, as NumPy's tofile() writes.
inline Matrix read_rows(const std::filesystem::path& path, int columns) {
  const std::vector<float> values = Tensor{.type = "F32", .bytes = read_file(path)}.values<float>();
  return Matrix::Map(values.data(), std::ssize(values) / columns, columns);
}

}  // namespace inlier
