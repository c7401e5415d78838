#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inlier/controller/nameplate.hpp"

namespace inlier::cli {

/// Lines of text into readings, in a controller's order.
class ReadingLines {
 public:
  explicit ReadingLines(const std::vector<Nameplate::Signal>& inputs);

  enum class Line : std::uint8_t { header, readings, wrong_count };
  /// An empty cell or a word is a missing reading. With the wrong count of cells, nothing says
  /// which is which, so all are. Throws InputError for a first line that is a header of other
  /// names.
  Line read(std::string_view line, std::span<double> readings);

  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

 private:
  void split(std::string_view line);
  /// Where each input stands among the cells, if they name them all.
  [[nodiscard]] std::optional<std::vector<std::size_t>> named_places() const;
  void refuse_other_names() const;

  std::vector<std::string> names_;
  std::vector<std::string> header_;
  std::vector<std::size_t> places_;
  std::vector<std::string> cells_;
  bool first_ = true;
};

}  // namespace inlier::cli
