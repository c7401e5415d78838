#pragma once

#include <string>
#include <utility>
#include <vector>

#include "inlier/core/registry.hpp"

namespace inlier::contracts {

/// A claim about every kind in one catalog.
template <class Catalog>
struct Clause {
  const char* claim;
  void (*check)(const typename Catalog::Recipe& recipe);
};

std::vector<Clause<Registry::Agents>> agent_clauses();
std::vector<Clause<Registry::Environments>> environment_clauses();
std::vector<Clause<Registry::Densities>> density_clauses();
std::vector<Clause<Registry::WorldModels>> world_model_clauses();

/// What a product chose for its open keys, once it has had the chance.
Json choices_of(const Registry::Agents::Recipe& recipe);
Json choices_of(const Registry::Densities::Recipe& recipe);
Json choices_of(const Registry::WorldModels::Recipe& recipe);

template <class... Args>
void require(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Error(otherwise, std::forward<Args>(args)...);
}

/// Saves one object and restores another, through the bytes of a checkpoint file.
template <class T>
void transfer(T& from, T& to) {
  Checkpoint::restore(to, Archive::parse(Checkpoint::save(from).serialise(), "the checkpoint"));
}

}  // namespace inlier::contracts
