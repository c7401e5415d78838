#pragma once

#include <cstdint>
#include <string_view>

namespace inlier::data {

enum class Role : std::uint8_t {
  observation,
  disturbance,
  action,
  set_point,
  mode,
  reward,
  terminal,
  index
};

/// What a column with this header usually is.
Role guess_role(std::string_view header);
bool looks_like_radians(std::string_view header);

}  // namespace inlier::data
