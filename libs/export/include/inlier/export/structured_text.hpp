#pragma once

#include <cstdint>
#include <string>

#include "inlier/controller/controller.hpp"

namespace inlier::exports {

/// One function block in IEC 61131-3 Structured Text.
struct StructuredText {
  std::string source;
  std::int64_t bytes = 0;       ///< Of its variables and constants, without padding or its code.
  std::int64_t operations = 0;  ///< On REAL values, in one automatic step.
};

/// The block is called `NAME_controller`. Throws InputError if there can be none.
StructuredText structured_text(const Controller& controller, const std::string& name = "inlier");

}  // namespace inlier::exports
