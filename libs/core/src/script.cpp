#include "inlier/core/script.hpp"

#include "inlier/core/error.hpp"

namespace inlier {

void Script::include(const Script& other) {
  source += "\n" + other.source;
  for (const auto& [name, tensor] : other.data.tensors) {
    if (!data.tensors.emplace(name, tensor).second) {
      throw Error("two parts of one script both name a tensor '{}'", name);
    }
  }
  data.texts.insert(other.data.texts.begin(), other.data.texts.end());
}

}  // namespace inlier
