#include "inlier/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "inlier/report/text.hpp"
#include "stylesheet.hpp"

namespace inlier::report {
namespace {

bool starts_like_number(std::string_view cell) {
  constexpr std::size_t kLongest = 40;  // More than this is a sentence.
  for (const std::string_view sign : {"−", "–", "-", "+"}) {
    if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
  }
  return cell.empty() || (cell.size() <= kLongest && cell[0] >= '0' && cell[0] <= '9');
}

}  // namespace

Page::Page(std::string_view title, std::string_view subtitle)
    : title_(escaped(title)),
      body_(fmt::format("<h1>{}</h1>\n<p class=\"subtitle\">{}</p>\n", title_, escaped(subtitle))) {
}

Page& Page::section(std::string_view title) {
  body_ += fmt::format("<h2>{}</h2>\n", escaped(title));
  return *this;
}

Page& Page::paragraph(std::string_view text) {
  body_ += fmt::format("<p>{}</p>\n", escaped(text));
  return *this;
}

Page& Page::list(const std::vector<std::string>& items) {
  if (items.empty()) return *this;
  body_ += "<ul>";
  for (const std::string& item : items) body_ += fmt::format("<li>{}</li>", escaped(item));
  body_ += "</ul>\n";
  return *this;
}

Page& Page::verdict(const Verdict& verdict, std::string_view meaning) {
  constexpr std::array kTitles = {"OK", "Caution", "Do not deploy"};
  constexpr std::array kSigns = {"✓", "▲", "✕"};
  body_ += fmt::format(R"(<section class="verdict {}"><h2>Verdict: {}</h2><p>{}</p>)",
                       to_string(verdict.status()),
                       kTitles.at(static_cast<std::size_t>(verdict.status())), escaped(meaning));
  std::string reasons;
  for (const Status status : {Status::do_not_deploy, Status::caution, Status::ok}) {
    for (const Verdict::Reason& reason : verdict.reasons) {
      if (reason.status != status) continue;
      reasons += fmt::format(R"(<li class="{0}"><b title="{0}">{1}</b>{2}</li>)", to_string(status),
                             kSigns.at(static_cast<std::size_t>(status)), escaped(reason.text));
    }
  }
  if (!reasons.empty()) body_ += fmt::format("<ul>{}</ul>", reasons);
  body_ += "</section>\n";
  return *this;
}

Page& Page::headlines(const std::vector<Headline>& headlines) {
  if (headlines.empty()) return *this;
  body_ += R"(<div class="headlines">)";
  for (const Headline& headline : headlines) {
    body_ += fmt::format("<div><span>{}</span><b>{}</b><small>{}</small></div>",
                         escaped(headline.label), escaped(headline.value), escaped(headline.hint));
  }
  body_ += "</div>\n";
  return *this;
}

Page& Page::table(const Table& table) {
  std::vector<bool> numeric(table.header.size());
  for (std::size_t column = 1; column < numeric.size(); ++column) {
    numeric[column] = std::ranges::all_of(table.rows, [&](const std::vector<std::string>& row) {
      return column >= row.size() || starts_like_number(row[column]);
    });
  }
  const auto add_row = [&](const std::vector<std::string>& cells, std::string_view tag) {
    body_ += "<tr>";
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool right = column < numeric.size() && numeric[column];
      body_ += fmt::format("<{0}{1}>{2}</{0}>", tag, right ? R"( class="number")" : "",
                           escaped(cells[column]));
    }
    body_ += "</tr>\n";
  };
  body_ += R"(<div class="table"><table>)";
  add_row(table.header, "th");
  for (const std::vector<std::string>& row : table.rows) add_row(row, "td");
  body_ += "</table></div>\n";
  return *this;
}

Page& Page::figures(const std::vector<Figure>& figures, int columns) {
  if (figures.empty()) return *this;
  body_ += fmt::format(R"(<div class="figures" style="--columns:{}">)", std::clamp(columns, 1, 4));
  for (const Figure& figure : figures) {
    body_ += "<figure>";
    if (!figure.title.empty()) body_ += fmt::format("<h3>{}</h3>", escaped(figure.title));
    body_ += figure.chart.html();
    if (!figure.caption.empty()) {
      body_ += fmt::format("<figcaption>{}</figcaption>", escaped(figure.caption));
    }
    body_ += "</figure>\n";
  }
  body_ += "</div>\n";
  return *this;
}

Page& Page::listing(std::string_view summary, std::string_view text) {
  body_ += fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", escaped(summary),
                       escaped(text));
  return *this;
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>{}</title>
<style>{}</style>
</head>
<body><main>
{}</main></body>
</html>
)",
                     title_, kStylesheet, body_);
}

}  // namespace inlier::report
