#include "inlier/core/anchors.hpp"

#include <algorithm>
#include <numeric>

namespace inlier {
namespace {

std::vector<std::int64_t> evenly_from(const auto& rows, std::int64_t count) {
  const auto size = static_cast<std::int64_t>(rows.size());
  std::vector<std::int64_t> result(std::min(size, count));
  for (std::int64_t i = 0; i < std::ssize(result); ++i)
    result[i] = rows[(2 * i + 1) * size / (2 * std::ssize(result))];
  return result;
}

}  // namespace

Anchors::Anchors(const Part& part, int window, int ahead) {
  for (const Stretch& stretch : part)
    append(std::max(stretch.begin, stretch.first + window - 1), stretch.end - ahead);
}

void Anchors::append(std::int64_t begin, std::int64_t end) {
  if (begin < end) runs_.push_back({begin, end, size() + end - begin});
}

void Anchors::append(const Anchors& other, std::int64_t from, std::int64_t to) {
  for (const Run& run : other.runs_) append(std::max(run.begin, from), std::min(run.end, to));
}

std::int64_t Anchors::operator[](std::int64_t index) const {
  const Run& run = *std::ranges::upper_bound(runs_, index, {}, &Run::count_to_end);
  return run.end - (run.count_to_end - index);
}

std::int64_t Anchors::count_before(std::int64_t row) const {
  const auto run = std::ranges::upper_bound(runs_, row, {}, &Run::end);
  return run == runs_.end() ? size() : run->count_to_end - (run->end - std::max(row, run->begin));
}

std::vector<std::int64_t> Anchors::all() const {
  std::vector<std::int64_t> rows(size());
  for (const auto& [begin, end, count_to_end] : runs_)
    std::iota(rows.begin() + count_to_end - (end - begin), rows.begin() + count_to_end, begin);
  return rows;
}

std::vector<std::int64_t> anchors(const Part& part, int window, int ahead) {
  return Anchors(part, window, ahead).all();
}

std::vector<std::int64_t> thinned(const std::vector<std::int64_t>& rows, std::int64_t count) {
  return evenly_from(rows, count);
}

std::vector<std::int64_t> thinned(const Anchors& rows, std::int64_t count) {
  return evenly_from(rows, count);
}

}  // namespace inlier
