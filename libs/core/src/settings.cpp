#include "inlier/core/settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"

namespace inlier {

void apply_setting(Json& config, const std::string& setting) {
  constexpr int kMostLevels = 64;
  const std::size_t equals = setting.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError("--set {:.100}: write it as key.path=JSON, such as agent.updates=5000.",
                     setting);
  }
  const std::string path = "." + setting.substr(0, equals);
  const std::string source = fmt::format("--set {:.100}", path.substr(1));
  if (std::ranges::count(path, '.') > kMostLevels) {
    throw InputError("{}: nesting is past the limit of {} levels.", source, kMostLevels);
  }
  const std::string text = setting.substr(equals + 1);
  const bool is_json = text.find_first_of("[{\"") == 0 || Json::accept(text);
  const Json value = is_json ? parse_json(text, source) : Json(text);
  try {
    Json* place = &config;
    for (std::size_t at = 0; at != std::string::npos;) {
      const std::size_t end = path.find('.', at + 1);
      const std::string name = path.substr(at + 1, end - at - 1);
      place = place->is_array() ? &place->at(Json::json_pointer() / name) : &(*place)[name];
      at = end;
    }
    *place = value;
  } catch (const Json::exception&) {
    throw InputError("{}: the config has no such place.", source);
  }
}

}  // namespace inlier
