#pragma once

#include "inlier/core/registry.hpp"

namespace inlier {

/// Adds the built-in world models.
void register_world_models(Registry& registry);

/// The default up to release 0.2. Today's default can be restored from its fits.
inline constexpr const char* kFormerDefaultKind = "lstm";

/// The kind for a config's `dynamics` object that names none: `auto`, or `lstm` where it tunes
/// that.
std::string default_world_model_kind(const Json& given);

}  // namespace inlier
