#include "layout.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "inlier/core/error.hpp"
#include "roles.hpp"
#include "text.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

using Test = std::function<bool(int column)>;

bool is_time(Content content) { return content >= Content::dates; }

// The header less a closing word such as Quality, or absent if it has none.
std::optional<std::string> graded_name(std::string_view header) {
  const Words words(header);
  if (!names_a_quality(header) && !words.ends({"status", "statuscode"})) return std::nullopt;
  std::string name = folded(header);
  for (const char* word : {"qual", "validity", "status"}) name = name.substr(0, name.rfind(word));
  name.erase(name.find_last_not_of(" ._-:/([") + 1);
  return Words(name).is({"opc", "data"}) ? "" : name;
}

class Finder {
 public:
  Finder(const Source& source, const DataOptions& options, std::span<const Wanted> wanted,
         bool joined)
      : source_(source), options_(options), joined_(joined), free_(source.header.size(), true) {
    for (const std::string& header : source.header) words_.emplace_back(name_from(header));
    for (const Wanted& one : wanted) {
      const std::optional<int> column = source.find(one.options.column);
      if (!column) continue;
      free_[*column] = false;
      wide_ = wide_ || one.is_variable();
    }
    layout_.clock_of.resize(free_.size());
    layout_.quality_of.resize(free_.size());
  }

  Layout find() && {
    find_episode_and_terminal();
    if (!find_clock_for_each_tag()) find_clock();
    find_tag_and_value();
    find_qualities();
    layout_.others = all([](int) { return true; });
    return std::move(layout_);
  }

 private:
  [[nodiscard]] std::vector<int> all(const Test& test) const {
    std::vector<int> columns;
    for (int column = 0; column < std::ssize(free_); ++column) {
      if (free_[column] && test(column)) columns.push_back(column);
    }
    return columns;
  }

  [[nodiscard]] std::optional<int> first(const Test& test) const {
    const std::vector<int> columns = all(test);
    return columns.empty() ? std::nullopt : std::optional(columns.front());
  }

  // The column with the first of `names` that any has.
  [[nodiscard]] std::optional<int> called(Words::List names, const Test& test) const {
    for (const std::string_view name : names) {
      if (const auto column = first([&](int at) { return test(at) && words_[at].is({name}); })) {
        return column;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Test holds(Content content) const {
    return [this, content](int column) { return source_.contents[column] == content; };
  }

  [[nodiscard]] std::optional<int> named(const ColumnName& name, const char* key) const {
    return joined_ ? source_.find(name) : source_.require(name, key);
  }

  std::optional<int> take(std::optional<int> column) {
    if (column) free_[*column] = false;
    return column;
  }

  void find_episode_and_terminal() {
    if (joined_) return;
    const auto is_episode = [&](int at) {
      const std::string name = lower_case(name_from(source_.header[at]));
      return name == "episode" || name == "episode_id";
    };
    layout_.episode =
        take(options_.episode ? named(*options_.episode, "data.episode") : first(is_episode));
    if (options_.terminal || source_.episodic) {
      layout_.terminal = take(named(options_.terminal.value_or("terminal"), "data.terminal"));
    }
  }

  // Such a table is equal groups of columns, each led by its time.
  bool find_clock_for_each_tag() {
    const auto stem = [&](int at) { return words_[at].all(); };
    const auto like_the_first = [&](int at) {
      if (source_.contents[at] != source_.contents[0]) return false;
      return is_time(source_.contents[0]) ||
             (names_a_time(source_.header[0]) && stem(at) == stem(0));
    };
    const std::vector<int> times = all(like_the_first);
    if (times.size() < 2 || times[0] != 0 || times[1] < 2 ||
        times.back() + 1 == std::ssize(free_)) {
      return false;
    }
    for (int i = 0; i < std::ssize(times); ++i) {
      if (times[i] != i * times[1]) return false;
    }
    // A last group that is longer than the others is the rest of an ordinary table.
    const auto beyond = [&](int at) { return at >= times.back() + times[1] + 1; };
    if (std::ranges::any_of(all(beyond), std::not_fn(holds(Content::nothing))) ||
        !options_.rest_of_time.empty() || options_.tag) {
      return false;
    }
    for (const int column : times) layout_.clocks.push_back({*take(column)});
    for (int column = 0; column < std::ssize(free_); ++column) {
      layout_.clock_of[column] = std::min<int>(column / times[1], std::ssize(times) - 1);
    }
    return true;
  }

  [[nodiscard]] std::optional<int> plain_time() const {
    const Test filled = std::not_fn(holds(Content::nothing));
    const Test dated = [&](int at) { return is_time(source_.contents[at]); };
    const Test timely = [&](int at) { return filled(at) && names_a_time(source_.header[at]); };
    std::optional<int> column = called({"timestamp", "datetime", "time"}, filled);
    if (!column) column = first(holds(Content::stamps));
    if (!column) column = first(timely);
    if (!column) column = called({"date"}, filled);
    return column ? column : first(dated);
  }

  void find_clock() {
    std::optional<int> column;
    if (options_.time) column = take(named(*options_.time, "data.time"));
    std::vector<int> clock;
    if (column) {
      for (const ColumnName& name : options_.rest_of_time) {
        clock.push_back(*take(source_.require(name, "data.time")));
      }
    } else if (!source_.episodic) {
      column = take(plain_time());
    }
    if (!column) return;
    const Content content = source_.contents[*column];
    if (clock.empty() && (content == Content::dates || content == Content::clocks)) {
      const Test half = holds(content == Content::dates ? Content::clocks : Content::dates);
      const auto other = first([&](int at) {
        return half(at) && (std::abs(at - *column) == 1 || words_[at].is({"date", "time"}));
      });
      if (take(other)) clock.push_back(*other);
    }
    clock.push_back(*column);
    std::ranges::sort(clock);
    layout_.clocks.push_back(clock);
  }

  void find_tag_and_value() {
    if (wide_ && !(options_.tag && source_.find(*options_.tag))) return;
    const Test any = [](int) { return true; };
    const Test aside = [&](int at) {
      return graded_name(source_.header[at]) || holds(Content::nothing)(at) ||
             is_time(source_.contents[at]) ||
             words_[at].has({"unit", "units", "uom", "flags", "comment", "description", "time"});
    };
    std::optional<int> tag = options_.tag ? source_.find(*options_.tag) : std::nullopt;
    if (!tag) tag = called({"tag", "tagname", "tagid", "tagindex", "varname", "entityid"}, any);
    if (!tag) {
      tag = called({"tagpath", "field", "point", "pointname", "variable", "signal", "item",
                    "itemid", "nodeid", "metric", "parameter", "channel", "sensor", "name"},
                   holds(Content::words));
    }
    std::optional<int> value = options_.value ? source_.find(*options_.value) : std::nullopt;
    if (!value)
      value = first([&](int at) { return at != tag && names_a_value(source_.header[at]); });
    if (!value && tag) value = called({"state"}, any);
    // Whatever their names, one column of words beside one of numbers can be nothing else.
    const std::vector<int> rest =
        all([&](int at) { return at != tag && at != value && !aside(at); });
    for (const int column : rest) {
      if (std::ssize(rest) != (tag ? 0 : 1) + (value ? 0 : 1) && !(tag && value)) break;
      const bool plain = guess_role(source_.header[column]) == Role::observation;
      if (!tag && holds(Content::words)(column) && plain) {
        layout_.tag = column;
      } else if (!value && holds(Content::numbers)(column)) {
        layout_.value = column;
      }
    }
    if (tag) layout_.tag = tag;
    if (value) layout_.value = value;
    if (options_.tag && tag && !layout_.value) {
      throw InputError("{}: name the column of each tag's values in data.value.", source_.file);
    }
    if (!layout_.tag || !layout_.value || (layout_.clocks.size() != 1 && !options_.tag)) {
      layout_.tag = layout_.value = std::nullopt;
    }
    take(layout_.tag);
    take(layout_.value);
  }

  // `T.Quality` grades T. A bare `Quality` grades the column before it, or all if it is alone.
  void find_qualities() {
    const auto is_bare = [&](int at) { return graded_name(source_.header[at]) == ""; };
    const std::vector<int> bare = all(is_bare);
    for (const int quality :
         all([&](int at) { return graded_name(source_.header[at]).has_value(); })) {
      const std::string name = *graded_name(source_.header[quality]);
      const bool alone = name.empty() && (bare.size() == 1 || layout_.tag);
      for (int column = alone ? 0 : std::max(0, quality - kFarthestGrade);
           column <
           (alone ? std::ssize(free_) : std::min<int>(std::ssize(free_), quality + kFarthestGrade));
           ++column) {
        const std::string header = folded(source_.header[column]);
        const bool graded = name.empty()
                                ? alone || column + 1 == quality
                                : header.starts_with(name) && !is_letter(header[name.size()]) &&
                                      !is_digit(header[name.size()]);
        if (!graded || column == quality) continue;
        std::optional<int>& grade = layout_.quality_of[column];
        if (!grade || names_a_quality(source_.header[quality])) grade = quality;
        // A plain status may be a tag in its own right.
        if (names_a_quality(source_.header[quality]) || name.empty()) free_[quality] = false;
      }
    }
  }

  static constexpr int kFarthestGrade = 200;  // Columns between a value and its quality.

  const Source& source_;
  const DataOptions& options_;
  bool joined_;
  bool wide_ = false;  // A variable is one of the columns.
  std::vector<bool> free_;
  std::vector<Words> words_;
  Layout layout_;
};

// 192 is good in OPC's codes. Vendors disagree on the others, so the usual one is taken as good.
std::function<bool(double)> bad_codes(const Bulk<double>& codes, bool certain) {
  constexpr std::size_t kMostCodes = 32;
  std::map<double, std::int64_t> counts;
  for (const double code : codes) {
    if (!std::isnan(code)) ++counts[code];
    if (counts.size() > kMostCodes || std::abs(code - std::round(code)) > 0) return {};
  }
  if (counts.contains(192)) return [](double code) { return code < 192 || code > 255; };
  if (!certain || counts.empty()) return {};
  const auto [usual, count] =
      *std::ranges::max_element(counts, {}, [](const auto& item) { return item.second; });
  if (2 * count <= std::ssize(codes)) return {};
  return [good = usual](double code) { return std::abs(code - good) > 0; };
}

}  // namespace

Layout layout_of(const Source& source, const DataOptions& options, std::span<const Wanted> wanted,
                 bool joined) {
  return Finder(source, options, wanted, joined).find();
}

bool names_a_value(std::string_view header) {
  return Words(name_from(header)).is({"value", "val", "varvalue", "tagvalue", "reading", "wert"});
}

bool names_a_quality(std::string_view header) {
  const Words words(header);
  return words.ends({"quality", "qual", "validity"}) || words.is({"qualitycode"});
}

std::vector<bool> bad_rows(const Column& quality, bool certain) {
  std::vector<bool> bad;
  std::vector<bool> good;
  for (const std::string& text : quality.words) {
    const Words words(text);
    bad.push_back(words.has({"bad", "b", "uncertain", "questionable", "suspect", "invalid", "not",
                             "fault", "down", "stale", "error", "fail", "failed", "failure",
                             "timeout", "disabled", "false"}));
    good.push_back(!bad.back() && words.has({"good", "g", "ok", "valid"}));
  }
  const bool some_good = std::ranges::count(good, true) > 0;
  const std::function<bool(double)> is_bad_code = bad_codes(quality.values, certain);
  std::vector<bool> rows(quality.values.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (const std::uint16_t word = quality.word_at(row); word != 0) {
      rows[row] = certain && some_good ? !good[word] : (certain || some_good) && bad[word];
    } else if (is_bad_code) {
      rows[row] = is_bad_code(quality.values[row]);
    }
  }
  return rows;
}

}  // namespace inlier::data
