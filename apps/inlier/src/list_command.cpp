#include "commands.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier::cli {
namespace {

Json json_of(const std::vector<KeyHelp>& keys) {
  Json list = Json::array();
  for (const auto& [path, value, help] : keys) {
    list.push_back({{"key", path}, {"default", Json::parse(value)}, {"help", help}});
  }
  return list;
}

// The keys of a run from logs, less those of the kinds that it names.
std::vector<KeyHelp> common_keys(const Registry& registry) {
  Json config = {{"data", Json::object()}, {"reward", "0"}};
  std::vector<KeyHelp> keys = Config(config, ".", registry).help;
  Keys region(nullptr, "density");
  RegionOptions().keys(region);
  std::erase_if(keys, [&](const KeyHelp& key) {
    if (key.path.starts_with("density."))
      return std::ranges::count(region.help(), key.path, &KeyHelp::path) == 0;
    return key.path.starts_with("agent.") || key.path.starts_with("dynamics.");
  });
  std::ranges::find(keys, "reward", &KeyHelp::path)->value = "null";
  return keys;
}

template <class Catalog>
Json kinds_of(const Catalog& catalog, const char* section) {
  Json list = Json::array();
  for (const auto& kind : catalog.kinds()) {
    Keys keys(nullptr, section);
    kind.read(keys);
    list.push_back(
        {{"kind", kind.name}, {"summary", kind.summary}, {"keys", json_of(keys.help())}});
  }
  return list;
}

std::string text_of(const Json& text) { return text.get<std::string>(); }

void print_keys(const Json& keys) {
  for (const Json& key : keys) {
    fmt::println("    {:<28} {:<12} {}", text_of(key["key"]),
                 key["default"].is_null() ? "-" : key["default"].dump(), text_of(key["help"]));
  }
}

}  // namespace

int list_command(bool json, const Registry& registry) {
  const Json all = {{"keys", json_of(common_keys(registry))},
                    {"env", kinds_of(registry.environments, "env")},
                    {"dynamics", kinds_of(registry.world_models, "dynamics")},
                    {"density", kinds_of(registry.densities, "density")},
                    {"agent", kinds_of(registry.agents, "agent")}};
  if (json) {
    fmt::print("{}", to_text(all));
    return 0;
  }
  fmt::println("Keys and their defaults; a dash means none, or chosen from the data.");
  fmt::println("\nEvery run from logs");
  print_keys(all["keys"]);
  for (const auto& [section, title] : {std::pair("env", "Environments"),
                                       {"dynamics", "World models"},
                                       {"density", "Densities"},
                                       {"agent", "Agents"}}) {
    fmt::println("\n{} ({}.kind)", title, section);
    for (const Json& kind : all[section]) {
      fmt::println("  {}: {}", text_of(kind["kind"]), text_of(kind["summary"]));
      print_keys(kind["keys"]);
    }
  }
  return 0;
}

}  // namespace inlier::cli
