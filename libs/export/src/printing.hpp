#pragma once

#include <map>
#include <string>
#include <string_view>

#include "inlier/controller/controller.hpp"

// What every printer needs.
namespace inlier::exports {

/// `text` with each `${key}` replaced. What is put in is not searched again.
std::string filled(std::string_view text, const std::map<std::string, std::string>& values);

/// Throws InputError for a controller with a part that no target can print.
void require_portable(const Controller& controller);

/// Throws InputError unless `name` can start a symbol in every target.
void require_identifier(const std::string& name);

/// Whether every element of a constant is a whole number from 0 to 255.
bool holds_bytes(const graph::Node& constant);

}  // namespace inlier::exports
