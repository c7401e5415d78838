#include "commands.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier::cli {
namespace {

void print_keys(const std::vector<KeyHelp>& keys) {
  for (const auto& [path, value, help] : keys) {
    fmt::println("    {:<28} {:<12} {}", path, value == "null" ? "-" : value, help);
  }
}

template <class Catalog>
void print_kinds(const char* title, const char* path, const Catalog& catalog) {
  fmt::println("\n{} ({}.kind)", title, path);
  for (const auto& kind : catalog.kinds()) {
    fmt::println("  {}: {}", kind.name, kind.summary);
    Keys keys(nullptr, path);
    kind.read(keys);
    print_keys(keys.help());
  }
}

}  // namespace

int list_command(const Registry& registry) {
  fmt::println(
      "Keys and their defaults; a dash means none, or chosen from the data.\n\nEvery run from "
      "logs");
  std::vector<KeyHelp> keys =
      Config({{"data", Json::object()}, {"reward", "0"}}, ".", registry).help;
  Keys own(nullptr, "density");
  RegionOptions().keys(own);
  std::erase_if(keys, [&](const KeyHelp& key) {
    if (key.path.starts_with("density."))
      return std::ranges::count(own.help(), key.path, &KeyHelp::path) == 0;
    return key.path.starts_with("agent.");
  });
  for (KeyHelp& key : keys) {
    if (key.path == "reward") key.value = "null";
  }
  print_keys(keys);
  print_kinds("Environments", "env", registry.environments);
  print_kinds("Densities", "density", registry.densities);
  print_kinds("Agents", "agent", registry.agents);
  return 0;
}

}  // namespace inlier::cli
