#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace inlier::report {

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and two neutrals.
enum class Colour : std::uint8_t { blue, orange, green, vermilion, purple, sky, grey, ink };

/// The colour of the `index`-th of several series.
Colour series_colour(int index);

enum class Ticks : std::uint8_t {
  linear,
  whole,    ///< Whole numbers only, for counts.
  log,      ///< Values that are not positive are left out.
  percent,  ///< Values are shares of 1.
  angle,    ///< Radians in [-pi, pi]. A line that wraps leaves by one edge and enters by the other.
  none,
};

struct Axis {
  std::string label;
  Ticks ticks = Ticks::linear;
  std::optional<double> low;  ///< From the data where absent. What lies beyond is clipped.
  std::optional<double> high;
  std::vector<std::string> categories;  ///< Names for the values 0, 1, ..., in place of numbers.
};

struct Frame {
  Axis x;
  Axis y;
  int width = 520;  ///< In pixels: 520 suits two figures a row, 340 three, and 1060 one.
  int height = 300;
  bool equal_aspect = false;  ///< A unit is as long on x as on y, for drawings.
};

struct Style {
  std::string label;  ///< For the legend, which lists each label once.
  Colour colour = Colour::blue;
  double width = 1.8;  ///< Of a line, or a dot's radius, in pixels.
  double opacity = 1;
  bool dashed = false;
};

/// Equal cells over a rectangle. They are numbered along x first, from the lowest y.
struct Grid {
  double x_low = 0;
  double x_high = 1;
  double y_low = 0;
  double y_high = 1;
  int columns = 1;
  int rows = 1;
};

/// Layers drawn in order on shared axes. A value that is not finite leaves a gap, and detail finer
/// than a pixel is dropped. Series of unequal lengths throw Error.
class Chart {
 public:
  using Values = std::vector<double>;
  using Mask = std::vector<std::uint8_t>;

  explicit Chart(Frame frame);

  Chart& line(Values x, Values y, Style style = {});
  /// A pale area between two curves. Give it the label of its line, and they share a legend entry.
  Chart& band(Values x, Values low, Values high, Style style = {});
  Chart& scatter(Values x, Values y, Style style = {});
  /// Bars from zero, centred on `x`; `width` is in the units of x.
  Chart& bars(Values x, Values heights, double width, Style style = {});
  /// Counts in `bins` equal bins over the x axis's limits, or else over the values' range.
  Chart& histogram(const Values& values, int bins, Style style = {});
  /// Reference lines across the whole chart.
  Chart& horizontal(double y, Style style = {});
  Chart& vertical(double x, Style style = {});
  /// Fills the cells where `mask` is not 0.
  Chart& cells(const Grid& grid, Mask mask, Style style = {});
  /// Draws the border between the cells where `mask` is 0 and the others.
  Chart& outline(const Grid& grid, Mask mask, Style style = {});

  /// An inline SVG, and its legend.
  [[nodiscard]] std::string html() const;

 private:
  friend class Painter;
  enum class Mark : std::uint8_t { line, band, dots, bars, horizontal, vertical, cells, outline };
  struct Layer {
    Mark mark;
    Style style;
    Values x;
    Values y;
    Values x_end;  // The far side of a bar.
    Values y_end;  // The far side of a bar or a band.
    Grid grid;
    Mask mask;
  };

  Chart& add(Layer layer);
  Chart& add_grid(Mark mark, const Grid& grid, Mask mask, Style style);
  [[nodiscard]] std::string legend() const;

  Frame frame_;
  std::vector<Layer> layers_;
};

}  // namespace inlier::report
