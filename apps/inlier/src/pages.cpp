#include "pages.hpp"

#include "inlier/core/files.hpp"

namespace inlier::cli {

void write_page(const std::filesystem::path& path, std::string_view html) {
  const std::size_t open = html.find("<title>");
  const std::string_view title = html.substr(open, html.find("</title>", open) + 1 - open);
  write_new_file(
      path, html,
      std::filesystem::is_regular_file(path) && read_file(path).find(title) != std::string::npos);
}

}  // namespace inlier::cli
