#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "inlier/controller/nameplate.hpp"

namespace inlier::exports {

/// What one FMU holds besides the FMI functions, which are the same in all.
struct FmuContents {
  struct Variable {
    enum class Type : std::uint8_t { real, integer, boolean };
    enum class Role : std::uint8_t { input, output, parameter };
    std::string name;  ///< One that an earlier variable has gets a number.
    Role role;
    Type type = Type::real;
    double start = 0;
    std::string unit;
    std::string description;
  };

  std::string identifier;
  std::string description;
  /// A variable's value reference is its place here. The parameter `interval` is added.
  std::vector<Variable> variables;
  /// C files by name. The one called model.h gives what fmu.c.in asks for.
  std::map<std::string, std::string> sources;
};

/// Compiles it, and returns the archive. The same contents and compiler give the same bytes.
std::string packaged(FmuContents contents, const Nameplate& nameplate,
                     const std::string& nameplate_json);

}  // namespace inlier::exports
