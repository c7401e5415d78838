#pragma once

#include <cstdint>
#include <vector>

#include "inlier/core/rng.hpp"

namespace inlier {

/// Rows [begin, end) of one episode. Their history may reach back to row `first`.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
using Part = std::vector<Stretch>;

/// Rows in rising order, held as runs, so that drawing a few from a long log takes no list of all.
class Anchors {
 public:
  Anchors() = default;
  /// The rows of `part` that end `window` rows of history and have `ahead` rows after them.
  Anchors(const Part& part, int window, int ahead);

  [[nodiscard]] std::int64_t size() const { return runs_.empty() ? 0 : runs_.back().count_to_end; }
  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] std::int64_t operator[](std::int64_t index) const;
  [[nodiscard]] std::int64_t drawn(Rng& rng) const { return (*this)[rng.index(size())]; }
  [[nodiscard]] std::int64_t count_before(std::int64_t row) const;
  [[nodiscard]] bool contains(std::int64_t row) const {
    return count_before(row + 1) > count_before(row);
  }
  [[nodiscard]] std::vector<std::int64_t> all() const;

  /// Adds those of `other` in [from, to), which lie after all of these.
  void append(const Anchors& other, std::int64_t from, std::int64_t to);

 private:
  struct Run {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t count_to_end;
  };
  void append(std::int64_t begin, std::int64_t end);

  std::vector<Run> runs_;
};

/// Anchors, as a list.
std::vector<std::int64_t> anchors(const Part& part, int window, int ahead);

/// At most `count` of `rows`, evenly spread.
std::vector<std::int64_t> thinned(const std::vector<std::int64_t>& rows, std::int64_t count);
std::vector<std::int64_t> thinned(const Anchors& rows, std::int64_t count);

}  // namespace inlier
