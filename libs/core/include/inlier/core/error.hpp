#pragma once

#include <fmt/format.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace inlier {

/// A failure that is not the input's fault, such as a full disk. Exit status 1.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// The user's to fix: the message names the cause and the remedy. Exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The user asked to stop, and what resuming needs has been saved. Exit status 130.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted; run the same command to resume") {}
};

/// The end of a message about an unknown name: "Did you mean 'x'?", or the names to choose from.
std::string suggest(std::string_view wanted, std::span<const std::string> known);

}  // namespace inlier
