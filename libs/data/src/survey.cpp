#include "survey.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "log_file.hpp"
#include "screen.hpp"
#include "text.hpp"
#include "text_columns.hpp"

namespace inlier::data {
namespace {

// By number where the header is absent, repeated, or not the UTF-8 that JSON needs.
ColumnName reference_to(const Source& source, int column) {
  const std::string& header = source.header[column];
  const bool usable =
      !header.empty() && std::ranges::count(source.header, header) == 1 && is_utf8(header);
  return usable ? ColumnName(header) : column + 1;
}

class Surveyor {
 public:
  explicit Surveyor(const DataOptions& options) : options_(options) {}

  void add(const std::filesystem::path& path) {
    LogFile file = open(path);
    const std::string whole_path = std::filesystem::absolute(path).lexically_normal().string();
    const std::size_t known = result_.tags.size();
    const std::vector<std::size_t> places = tags_of(file, whole_path);
    if (result_.files.empty()) {
      name_time_and_episode(file);
      first_tags_ = result_.tags.size();
    }
    // Exports of other periods have the first file's tags, though one may lack a few.
    const auto shared =
        std::ranges::count_if(places, [&](std::size_t place) { return place < first_tags_; });
    const bool alike = shared > 0 && file.layout.tag.has_value() == long_ &&
                       (long_ || known == result_.tags.size());
    const bool main = result_.files.empty() || alike || file.layout.clocks.empty();
    (main ? result_.files : result_.joined).push_back(whole_path);
    try {
      measure(file, places);
    } catch (const UnusableTime&) {
      if (file.layout.tag) throw;
      file.layout.clocks.clear();
      measure(file, places);
    }
  }

  Survey result() && { return std::move(result_); }

 private:
  [[nodiscard]] LogFile open(const std::filesystem::path& path) const {
    LogFile file{open_source(path, options_)};
    file.layout = layout_of(file.source, options_, {}, false);
    // A capital T is more often a temperature.
    if (file.layout.clocks.empty() && std::ranges::count(file.source.header, "t") == 1) {
      file.layout = layout_of(file.source, {.time = "t"}, {}, false);
    }
    return file;
  }

  void name_time_and_episode(const LogFile& file) {
    long_ = file.layout.tag.has_value();
    if (file.layout.episode && !file.source.episodic)
      result_.episode = reference_to(file.source, *file.layout.episode);
    if (file.layout.clocks.size() != 1) return;
    for (const int column : file.layout.clocks[0]) {
      if (reference_to(file.source, column).index() == 0)
        result_.time.push_back(file.source.header[column]);
    }
  }

  // The places of the file's tags among all.
  std::vector<std::size_t> tags_of(const LogFile& file, const std::string& path) {
    const Source names = file.tags();
    std::vector<int> columns = file.layout.others;
    if (file.layout.tag) {
      columns.resize(names.header.size() - 1);
      std::iota(columns.begin(), columns.end(), 1);
    } else {
      std::erase_if(columns, [&](int column) {
        const Content content = file.source.contents[column];
        // A rare sample may lie below the rows that were looked at, but no such column lacks a
        // name.
        return content >= Content::dates ||
               (content == Content::nothing && (!file.source.text || names.header[column].empty()));
      });
    }
    const auto numbers = std::ranges::count_if(columns, [&](int column) {
      return !file.layout.tag && guess_role(names.header[column]) != Role::index &&
             !Words(names.header[column]).has({"flags"});
    });
    std::vector<std::size_t> places;
    for (const int column : columns) {
      Tag tag{.title = names.header[column], .column = reference_to(names, column)};
      if (file.layout.tag && tag.column.index() != 0) continue;
      if (numbers == 1 && names_a_value(tag.title)) {
        tag.title = std::filesystem::path(path).stem().string();
        tag.file = path;
      }
      // Beside named columns, one without a name is the row number that pandas writes.
      const bool row_number = column == 0 && tag.title.empty() && !names.header.back().empty();
      tag.role = row_number ? Role::index : guess_role(tag.title);
      if (tag.role == Role::reward && tag.column.index() != 0) tag.role = Role::index;
      places.push_back(place_of(std::move(tag), column));
    }
    return places;
  }

  std::size_t place_of(Tag tag, int column) {
    const auto [place, is_new] = places_.try_emplace({tag.column, tag.file}, result_.tags.size());
    if (!is_new) return place->second;
    std::string stem = tag.title.empty() ? fmt::format("x{}", column + 1) : name_from(tag.title);
    tag.name = stem;
    for (int count = 2; !names_.insert(tag.name).second; ++count)
      tag.name = fmt::format("{:.56}_{}", stem, count);
    result_.tags.push_back(std::move(tag));
    return place->second;
  }

  void measure(const LogFile& file, const std::vector<std::size_t>& places) {
    constexpr std::int64_t kRisesToJudge = 20;
    Reading reading{.options = options_, .purpose = Purpose::replay};
    for (const std::size_t place : places) {
      const Tag& tag = result_.tags[place];
      reading.wanted.push_back(
          {{tag.name, tag.column}, tag.role == Role::mode ? Use::word : Use::observation});
    }
    std::vector<int> all(places.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<std::string> names;
    const std::vector<Table> tables = file.read(all, reading, names);
    for (const int index : all) {
      Tag& tag = result_.tags[places[index]];
      const bool first = tag.low > tag.high;
      for (const Table& table : tables) {
        const auto series = table.series.find(index);
        if (series == table.series.end()) continue;
        for (const Sample& sample : series->second) {
          if (!sample.usable()) continue;
          tag.low = std::min(tag.low, sample.value);
          tag.high = std::max(tag.high, sample.value);
        }
        for (const char* word : {"off", "stop", "stopped", "shutdown"}) {
          if (tag.role == Role::mode &&
              std::ranges::count(series->second, label_of(word), &Sample::value) > 0)
            tag.off_word = word;
        }
      }
      if (tag.unit.empty()) tag.unit = reading.wanted[index].unit;
      // Stating the unit mends a mix of them.
      tag.usable = tag.usable && (!reading.unusable.contains(index) || !tag.unit.empty()) &&
                   tag.low <= tag.high;
      tag.counts = (first || tag.counts) && growth_of(tables, index).counts(kRisesToJudge);
    }
  }

  const DataOptions& options_;
  Survey result_;
  std::map<std::pair<ColumnName, std::optional<std::string>>, std::size_t> places_;
  std::set<std::string> names_;
  std::size_t first_tags_ = 0;  // How many the first file has.
  bool long_ = false;           // It has a row for each tag and time.
};

}  // namespace

Survey survey(const std::vector<std::filesystem::path>& files, DataOptions options) {
  // The step limit only moves the ends of episodes, which a survey does not look at.
  options.episode_steps = kUsualStepLimit;
  Surveyor surveyor(options);
  for (const auto& file : files) surveyor.add(file);
  return std::move(surveyor).result();
}

}  // namespace inlier::data
