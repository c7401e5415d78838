// Any config, setting or expression is either refused with an InputError, or is read into values
// that read back as themselves. It holds the sections that need no LibTorch.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "inlier/core/settings.hpp"
#include "inlier/data/options.hpp"
#include "inlier/density/register.hpp"
#include "inlier/envs/register.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/task/penalty.hpp"

namespace inlier {
namespace {

const Registry& registry() {
  static const Registry kinds = [] {
    Registry result;
    register_densities(result);
    register_environments(result);
    return result;
  }();
  return kinds;
}

struct DensitySection {
  RegionOptions region;
  void keys(Keys& key) {
    region.keys(key);
    registry().densities.read(key, "kde");
  }
};

struct PlantSection {
  static void keys(Keys& key) { registry().environments.read(key, "pendulum"); }
};

Json resolved(const Json& config) {
  DataOptions data;
  DensitySection density;
  PlantSection plant;
  PenaltyOptions penalty;
  std::string reward = "x";
  Keys key(config, "");
  key.section("data", data);
  key.section("density", density);
  key.section("env", plant);
  key.section("penalty", penalty);
  key("reward", reward, "");
  key.finish();
  std::vector<std::string> names;
  for (const VariableOptions& variable : data.variables()) names.push_back(variable.name);
  if (names.empty()) names = {"x", "u"};
  Expression(reward, names, "reward")(std::vector<float>(names.size(), 0.5F));
  return key.resolved();
}

// The input is a config, and then lines that start with `--set `.
Json config_in(std::string_view text) {
  constexpr std::string_view kSet = "\n--set ";
  std::size_t end = text.find(kSet);
  Json config = parse_json(text.substr(0, end), "config");
  while (end != std::string_view::npos) {
    text.remove_prefix(end + kSet.size());
    end = text.find(kSet);
    apply_setting(config, std::string(text.substr(0, end)));
  }
  return config;
}

void try_text(std::string_view text) {
  Json once;
  try {
    once = resolved(config_in(text));
  } catch (const InputError&) {
    return;
  }
  if (resolved(once) != once) std::abort();
}

}  // namespace
}  // namespace inlier

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  inlier::try_text({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
