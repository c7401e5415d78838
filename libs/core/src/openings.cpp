#include "inlier/core/openings.hpp"

#include <algorithm>

namespace inlier {

Part openings(const Dataset& data, const Part& part, std::int64_t rows) {
  constexpr std::size_t kLeast = 8;
  Part found;
  std::ranges::copy_if(part, std::back_inserter(found), [&](const Stretch& stretch) {
    return data.episode_of(stretch.begin).begin == stretch.begin &&
           stretch.end - stretch.begin >= rows;
  });
  return found.size() < kLeast ? Part() : found;
}

}  // namespace inlier
