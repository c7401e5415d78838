#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inlier/core/verdict.hpp"
#include "inlier/report/chart.hpp"

namespace inlier::report {

/// A number to read first, such as {"Return", "−205", "95% interval: −211 to −199"}.
struct Headline {
  std::string label;
  std::string value;
  std::string hint;
};

/// A column whose cells all start like numbers is set to the right.
struct Table {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

struct Figure {
  std::string title;
  Chart chart;
  std::string caption;
};

/// One HTML page with no script and no outside file, built from top to bottom. Every string given
/// to it is plain text, and is escaped.
class Page {
 public:
  explicit Page(std::string_view title, std::string_view subtitle = {});

  Page& section(std::string_view title);
  Page& paragraph(std::string_view text);
  Page& list(const std::vector<std::string>& items);
  /// A coloured box with the status, what it means, and the reasons, worst first.
  Page& verdict(const Verdict& verdict, std::string_view meaning);
  Page& headlines(const std::vector<Headline>& headlines);
  Page& table(const Table& table);
  /// `columns` figures a row, from 1 to 4; fewer on a narrow screen.
  Page& figures(const std::vector<Figure>& figures, int columns = 2);
  /// Text in a fixed-width font, folded away under `summary`.
  Page& listing(std::string_view summary, std::string_view text);

  [[nodiscard]] std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace inlier::report
