#pragma once

#include <string>
#include <string_view>

#include "inlier/report/chart.hpp"
#include "scale.hpp"

namespace inlier::report {

/// Turns a chart's layers into SVG paths.
class Painter {
 public:
  Painter(const Scale& x, const Scale& y) : x_(x), y_(y) {}

  [[nodiscard]] std::string paint(const Chart::Layer& layer) const;
  /// A sample of the layer, 22 by 12 pixels, for the legend.
  static std::string swatch(const Chart::Layer& layer);

 private:
  static std::string element(const Chart::Layer& layer, std::string_view path);

  [[nodiscard]] std::string line(const Chart::Layer& layer) const;
  [[nodiscard]] std::string band(const Chart::Layer& layer) const;
  [[nodiscard]] std::string dots(const Chart::Layer& layer) const;
  [[nodiscard]] std::string bars(const Chart::Layer& layer) const;
  [[nodiscard]] std::string cells(const Chart::Layer& layer) const;
  [[nodiscard]] std::string outline(const Chart::Layer& layer) const;

  const Scale& x_;
  const Scale& y_;
};

}  // namespace inlier::report
