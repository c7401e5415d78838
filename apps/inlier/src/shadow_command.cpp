#include "commands.hpp"
#include "inlier/pipeline/shadow.hpp"
#include "pages.hpp"

namespace inlier::cli {

int shadow_command(const ShadowArguments& arguments, const Registry& registry) {
  const std::filesystem::path folder = arguments.replay.folder;
  const Shadow result =
      shadow(folder, {arguments.replay.logs, arguments.replay.join}, arguments.setpoints, registry);
  const std::filesystem::path page =
      arguments.out.empty() ? folder / "shadow.html" : std::filesystem::path(arguments.out);
  write_page(page, result.page);
  if (arguments.json) {
    fmt::print("{}", to_text(result.summary));
    return 0;
  }
  print_logs(result.summary);
  for (const Json& note : result.summary["notes"])
    fmt::println("Note: {}", note.get<std::string>());
  print_verdict(result.summary);
  fmt::println("Page: {}", page.string());
  return 0;
}

}  // namespace inlier::cli
