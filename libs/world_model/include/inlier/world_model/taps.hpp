#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inlier/core/dataset.hpp"

namespace inlier {

/// One number that a model reads from its window: a column's value, or how far its mean over a
/// block of older rows lies from that value. Differences keep a plant that is sampled far faster
/// than it moves well conditioned, and long blocks average noise away.
struct Tap {
  enum class Form : std::uint8_t { one, level, cosine, sine, difference };

  Form form = Form::one;
  int column = 0;
  int origin = 0;  ///< The row of the value. Rows count back from the newest.
  int first = 0;   ///< A difference's block is [first, last).
  int last = 1;
  double centre = 0;
  double scale = 1;

  /// `newest` is the last of consecutive rows of `width` columns, with angles unwrapped.
  [[nodiscard]] double read(const double* newest, int width) const;
  /// The slope of read() by the value at `origin`. That by each row of a block is block_slope().
  [[nodiscard]] double origin_slope(const double* newest, int width) const;
  [[nodiscard]] double block_slope() const { return scale / (last - first); }
};

/// `count` taps of each column, over `rows` rows, in blocks that grow geometrically with age.
struct Memory {
  int count = 0;
  int rows = 0;

  /// Where each block ends.
  [[nodiscard]] std::vector<int> edges() const;
};

/// A constant, and the taps of every column. Each input's begin `delays`
/// rows back, by column. They are scaled on `part`.
std::vector<Tap> make_taps(const Dataset& data, const Part& part, Memory memory,
                           std::span<const int> delays);

/// The rows of history that all of them need.
int window_of(std::span<const Tap> taps);

/// Copies whole rows as float64, and adds whole turns to each angle so that it never jumps.
void unwrap(std::span<const float> rows, const Spec& spec, std::vector<double>& out);

}  // namespace inlier
