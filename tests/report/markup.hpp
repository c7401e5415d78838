#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace inlier::report {

constexpr std::string_view kAwkwardName = "\"><script>'&\n{}=x";

/// Each piece of `text` that lies between `open` and the next `close`.
inline std::vector<std::string> between(std::string_view text, std::string_view open,
                                        std::string_view close) {
  std::vector<std::string> pieces;
  for (std::size_t at = text.find(open); at != std::string_view::npos; at = text.find(open, at)) {
    at += open.size();
    pieces.emplace_back(text.substr(at, text.find(close, at) - at));
  }
  return pieces;
}

struct Pixel {
  double x;
  double y;
};

/// The points of every unbroken line. Dots and rules have fewer than two, and are left out.
inline std::vector<std::vector<Pixel>> strokes(std::string_view html) {
  std::vector<std::vector<Pixel>> lines;
  for (const std::string& element : between(html, "<path stroke=", ">")) {
    for (const std::string& piece : between(element, "M", "M")) {
      std::istringstream numbers(piece);
      std::vector<Pixel> line;
      for (Pixel pixel{}; numbers >> pixel.x >> pixel.y;) line.push_back(pixel);
      if (line.size() > 1) lines.push_back(line);
    }
  }
  return lines;
}

/// Tags nest, quotes pair up, no number is NaN or infinite, and nothing runs or is fetched.
inline testing::AssertionResult is_sound(std::string_view html) {
  std::vector<std::string> open;
  for (const std::string& tag : between(html, "<", ">")) {
    for (const char* word : {"href", "src=", "nan", "inf"}) {
      if (tag.find(word) != std::string::npos) return testing::AssertionFailure() << tag;
    }
    if (tag.starts_with("script") || std::ranges::count(tag, '"') % 2 != 0) {
      return testing::AssertionFailure() << tag;
    }
    if (tag.starts_with('/')) {
      if (open.empty() || open.back() != tag.substr(1)) return testing::AssertionFailure() << tag;
      open.pop_back();
    } else if (!tag.starts_with('!') && !tag.ends_with('/')) {
      open.push_back(tag.substr(0, tag.find(' ')));
    }
  }
  return open.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << open.back();
}

}  // namespace inlier::report
