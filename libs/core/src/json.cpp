#include "inlier/core/json.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "inlier/core/error.hpp"

namespace inlier {

Json parse_json(std::string_view text, std::string_view source) {
  constexpr int kMostLevels = 64;
  // Ordered objects find keys by a linear search, so their size needs a limit of its own.
  constexpr std::size_t kMostKeys = 4096;
  if (text.size() > kMostJsonBytes) {
    throw InputError("{}: {} bytes of JSON is past the limit of 4 MiB.", source, text.size());
  }
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > kMostLevels) {
      throw InputError("{}: nesting is past the limit of {} levels.", source, kMostLevels);
    }
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event != Json::parse_event_t::key) return true;
    if (!open_objects.back().insert(parsed.get<std::string>()).second) {
      throw InputError("{}: the key {} is given twice. Keep one.", source, parsed.dump());
    }
    if (open_objects.back().size() > kMostKeys) {
      throw InputError("{}: an object is past the limit of {} keys.", source, kMostKeys);
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}: not valid JSON:{:.300}", source, message.substr(message.find(']') + 1));
  }
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace inlier
