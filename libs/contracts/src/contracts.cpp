#include "inlier/contracts/contracts.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "clauses.hpp"

namespace inlier {
namespace {

using contracts::require;

template <class Kind>
auto recipe_from(const Kind& kind, const std::string& section, const Json& given) {
  Keys keys(given, section);
  auto recipe = kind.read(keys);
  keys.finish();
  return std::pair(std::move(recipe), keys.resolved());
}

// A run's config.json holds the defaults and the choices, and must itself be a config.
template <class Kind>
void keys_read_back(const Kind& kind, const std::string& section) {
  auto [recipe, written] = recipe_from(kind, section, nullptr);
  if constexpr (requires { contracts::choices_of(recipe); }) {
    const Json choices = contracts::choices_of(recipe);
    require(choices.is_object(), "choices() gives {}, which is no object", choices.dump());
    written.update(choices);
  }
  const Json read = recipe_from(kind, section, written).second;
  require(read == written, "{} reads back as {}", written.dump(), read.dump());
}

template <class Catalog>
void add(std::vector<Contract>& all, const std::string& section, const Catalog& catalog,
         const std::vector<contracts::Clause<Catalog>>& clauses) {
  for (const auto& kind : catalog.kinds()) {
    const auto namesakes = std::ranges::count(catalog.kinds(), kind.name, &Catalog::Kind::name);
    all.push_back({section, kind.name, "its name and keys make a config", [=] {
                     require(namesakes == 1, "another kind has the same name");
                     keys_read_back(kind, section);
                   }});
    for (const auto& clause : clauses) {
      all.push_back({section, kind.name, clause.claim,
                     [=] { clause.check(recipe_from(kind, section, nullptr).first); }});
    }
  }
}

}  // namespace

std::optional<std::string> Contract::breach() const {
  try {
    check();
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::vector<Contract> contracts_of(const Registry& registry) {
  std::vector<Contract> all;
  add(all, "env", registry.environments, contracts::environment_clauses());
  add(all, "dynamics", registry.world_models, contracts::world_model_clauses());
  add(all, "density", registry.densities, contracts::density_clauses());
  add(all, "agent", registry.agents, contracts::agent_clauses());
  return all;
}

}  // namespace inlier
