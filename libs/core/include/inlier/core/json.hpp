#pragma once

// Only the declaration, to keep builds short. Sources that use it include <nlohmann/json.hpp>.
#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace inlier {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t kMostJsonBytes = 4 << 20;

/// Parses JSON with comments. Refuses repeated keys, over 4 MiB and nesting over 64 levels;
/// messages start with `source`.
Json parse_json(std::string_view text, std::string_view source);

/// Indented text that ends in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json);

}  // namespace inlier
