#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace inlier::data {

/// Asks for huge pages, as NumPy does. On a long log, faulting in small ones takes as long as
/// parsing it.
template <class T>
struct BulkAllocator : std::allocator<T> {
  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    constexpr std::size_t kHugePage = 2 << 20;
    T* const values = std::allocator<T>::allocate(count);
    void* first = values;
    std::size_t bytes = count * sizeof(T);
    if (std::align(kHugePage, kHugePage, first, bytes) != nullptr)
      ::madvise(first, bytes, MADV_HUGEPAGE);
    return values;
  }
};

/// A value for each row of a log.
template <class T>
using Bulk = std::vector<T, BulkAllocator<T>>;

}  // namespace inlier::data
