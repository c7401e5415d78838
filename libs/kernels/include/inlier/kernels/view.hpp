#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace inlier::kernels {

/// Floats in a cache line, and in the widest vector.
inline constexpr int kLine = 16;

constexpr int padded(int count) { return (count + kLine - 1) / kLine * kLine; }

/// Starts on a cache line, so that vector loads never straddle two.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kLine * sizeof(float)};

  LineAllocator() = default;
  template <class U>
  explicit LineAllocator(const LineAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* values, std::size_t /*count*/) { operator delete(values, kAlignment); }
  bool operator==(const LineAllocator&) const = default;
};

using Buffer = std::vector<float, LineAllocator<float>>;

/// A row-major matrix in someone else's memory.
template <class T>
struct Strided {
  T* data = nullptr;
  int rows = 0;
  int cols = 0;
  std::ptrdiff_t stride = 0;

  [[nodiscard]] T* row(int index) const { return data + index * stride; }
  [[nodiscard]] Strided slice_rows(int first, int count) const {
    return {row(first), count, cols, stride};
  }
  [[nodiscard]] Strided slice_cols(int first, int count) const {
    return {data + first, rows, count, stride};
  }
  operator Strided<const T>() const { return {data, rows, cols, stride}; }
};

using View = Strided<float>;
using ConstView = Strided<const float>;

/// A view of a row-major Eigen matrix.
template <class RowMajor>
auto view_of(RowMajor& matrix) {
  return Strided<std::remove_pointer_t<decltype(matrix.data())>>{
      matrix.data(), static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()),
      matrix.outerStride()};
}

/// A matrix of zeros whose rows each start on a cache line.
class Table {
 public:
  Table() = default;
  Table(int rows, int cols)
      : values_(static_cast<std::size_t>(rows) * padded(cols)), rows_(rows), cols_(cols) {}

  [[nodiscard]] View view() { return {values_.data(), rows_, cols_, padded(cols_)}; }
  [[nodiscard]] ConstView view() const { return {values_.data(), rows_, cols_, padded(cols_)}; }
  [[nodiscard]] float* row(int index) { return view().row(index); }
  [[nodiscard]] const float* row(int index) const { return view().row(index); }

 private:
  Buffer values_;
  int rows_ = 0;
  int cols_ = 0;
};

/// Where one matrix lies in a flat buffer of parameters. Its padding stays zero.
struct Block {
  int offset = 0;
  int rows = 0;
  int cols = 0;

  [[nodiscard]] int stride() const { return padded(cols); }
  [[nodiscard]] int end() const { return offset + rows * stride(); }
  template <class T>
  [[nodiscard]] Strided<T> in(T* buffer) const {
    return {buffer + offset, rows, cols, stride()};
  }
};

}  // namespace inlier::kernels
