#include <fmt/compile.h>

#include "inlier/data/logs.hpp"
#include "text.hpp"

namespace inlier {
namespace {

// Quotes keep a name in one cell; the apostrophe stops a spreadsheet from running it as a formula.
std::string as_cell(const std::string& name) {
  if (data::is_name(name)) return name;
  const bool formula = name.find_first_of("=+-@\t\r") == 0;
  return fmt::format("\"{}{}\"", formula ? "'" : "", data::replaced(name, "\"", "\"\""));
}

}  // namespace

std::string to_csv(const Dataset& data) {
  fmt::memory_buffer text;
  const auto out = fmt::appender(text);
  fmt::format_to(out, "episode");
  for (const std::string& name : data.spec.names()) fmt::format_to(out, ",{}", as_cell(name));
  text.push_back('\n');
  for (std::size_t episode = 0; episode < data.episodes.size(); ++episode) {
    for (auto row = data.episodes[episode].begin; row < data.episodes[episode].end; ++row) {
      fmt::format_to(out, FMT_COMPILE("{}"), episode);
      for (const float value : row_span(data.rows, row)) {
        fmt::format_to(out, FMT_COMPILE(",{}"), value);
      }
      text.push_back('\n');
    }
  }
  return fmt::to_string(text);
}

}  // namespace inlier
