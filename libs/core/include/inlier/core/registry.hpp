#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/core/density.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/core/world_model.hpp"

namespace inlier {

/// The kinds of one thing that a config can name. `Args` are what building one takes besides
/// its options.
template <class Product, class... Args>
class Catalog {
 public:
  /// A kind with its options read.
  struct Recipe {
    std::function<std::unique_ptr<Product>(Args...)> make;
    double discount = Problem().discount;  ///< An agent's own: `Options::kDiscount`, if it has one.
    Traits traits;                         ///< `Options::kTraits`, if it has them.
    /// Otherwise its code may change with no new release, and its results follow the program.
    bool built_in = false;
  };

  struct Kind {
    std::string name;
    std::string summary;
    std::function<Recipe(Keys&)> read;
    bool built_in = false;
  };

  /// Adds a class that has `Options` and a constructor from (Options, Args...).
  template <class Class>
  void add(std::string name, std::string summary = "") {
    using Options = typename Class::Options;
    add<Options>(std::move(name), std::move(summary), [](const Options& options, Args... args) {
      return std::make_unique<Class>(options, std::forward<Args>(args)...);
    });
  }

  /// Adds a function of (Options, Args...).
  template <class Options, class Factory>
  void add(std::string name, std::string summary, Factory factory) {
    kinds_.push_back(
        {std::move(name), std::move(summary), [factory = std::move(factory)](Keys& keys) {
           Options options;
           options.keys(keys);
           Recipe recipe{[factory, options](Args... args) -> std::unique_ptr<Product> {
             return factory(options, std::forward<Args>(args)...);
           }};
           if constexpr (requires { Options::kDiscount; }) {
             recipe.discount = Options::kDiscount;
           }
           if constexpr (requires { Options::kTraits; }) recipe.traits = Options::kTraits;
           return recipe;
         }});
  }

  /// Reads `kind`, which defaults to the one given, and then that kind's own keys.
  Recipe read(Keys& keys, std::string kind) const {
    keys("kind", kind, "Which one");
    std::vector<std::string> names;
    for (const Kind& known : kinds_) {
      names.push_back(known.name);
      if (known.name != kind) continue;
      Recipe recipe = known.read(keys);
      recipe.built_in = known.built_in;
      return recipe;
    }
    throw InputError("{}: unknown kind '{}'. {}", keys.path_of("kind"), kind, suggest(kind, names));
  }

  /// Says that the kinds so far are inlier's own.
  void mark_built_in() {
    for (Kind& known : kinds_) known.built_in = true;
  }

  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }

 private:
  std::vector<Kind> kinds_;
};

/// Everything that a config can name. It is explicit because linkers drop static constructors.
struct Registry {
  using Agents = Catalog<Agent, const Problem&, Rng>;
  using Environments = Catalog<Environment, int /* lanes */>;
  using Densities = Catalog<Density>;
  using WorldModels = Catalog<WorldModel, const ModelContext&>;

  Agents agents;
  Environments environments;
  Densities densities;
  WorldModels world_models;
};

}  // namespace inlier
