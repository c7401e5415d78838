// One random data set, written as each kind of exporter would, must give the same Dataset.
#include <fmt/ranges.h>

#include <functional>

#include "inlier/data/draft.hpp"
#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kRows = 1400;
constexpr int kAnalyserPeriod = 12;
enum Column : std::uint8_t { kTemperature, kAnalyser, kWeather, kValve, kPump };
const std::vector<std::string> kTags = {"TI1.PV", "AI2.PV", "Outdoor", "FV3.OUT", "P4.RUN"};
constexpr const char* kVariables = R"(
    "observations": [{"name": "TI1_PV", "column": "TI1.PV"}, {"name": "AI2_PV", "column": "AI2.PV"}],
    "disturbances": "Outdoor",
    "actions": [{"name": "FV3_OUT", "column": "FV3.OUT"}, {"name": "P4_RUN", "column": "P4.RUN"}])";

// A tank at one row a minute. Each value is the text of its cell.
class Plant {
 public:
  explicit Plant(std::uint64_t seed) : rng_(seed) {
    double temperature = 40;
    double valve = 50;
    bool pump = true;
    for (int row = 0; row < kRows; ++row) {
      if (rng_.uniform() < 0.1) valve = rng_.uniform(0, 100);
      if (rng_.uniform() < 0.04) pump = !pump;
      // Were the last row to repeat the one before, an export on change could not show it.
      const double reading = temperature + 0.1 * rng_.normal() + (row + 1 == kRows ? 2 : 0);
      cells_.push_back({fmt::format("{:.1f}", reading),
                        fmt::format("{:.4f}", temperature / 10 + rng_.uniform()),
                        fmt::format("{:.3f}", 10 + 5 * std::sin(row / 200.0) + rng_.uniform()),
                        fmt::format("{:.2f}", valve), pump ? "Running" : "Stopped"});
      for (const int slow : {kAnalyser, kWeather}) {
        if (!is_scanned(row, slow)) cells_[row][slow] = cells_[row - 1][slow];
      }
      temperature += 0.05 * (20 + (pump ? 0.5 : 0.2) * valve - temperature);
    }
  }

  using Stored = std::function<bool(int row, int column)>;

  static bool is_scanned(int row, int column) {
    return row % (column == kAnalyser ? kAnalyserPeriod : column == kWeather ? 5 : 1) == 0;
  }
  [[nodiscard]] Stored on_change() const {
    return [this](int row, int column) {
      return row == 0 || cells_[row][column] != cells_[row - 1][column];
    };
  }

  [[nodiscard]] std::string wide(const Stored& stored, bool quality = false) const {
    std::string text = "Date,Time";
    for (const std::string& tag : kTags) text += "," + tag + (quality ? ",Quality" : "");
    for (int row = 0; row < kRows; ++row) {
      text += "\n" + stamp(row).replace(10, 1, ",");
      for (int column = 0; column < std::ssize(kTags); ++column) {
        text += "," + (stored(row, column) ? cells_[row][column] : "") + (quality ? ",Good" : "");
      }
    }
    return text;
  }

  // `format` places the tag, the time and the value.
  std::vector<std::string> lines(const Stored& stored, const char* format, int jitter = 0,
                                 int only = -1) {
    std::vector<std::string> lines;
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < std::ssize(kTags); ++column) {
        if (!stored(row, column) || (only >= 0 && column != only)) continue;
        lines.push_back(fmt::format(fmt::runtime(format), kTags[column],
                                    stamp(row, rng_.index(jitter + 1)), cells_[row][column]));
      }
    }
    return lines;
  }

  std::string time_for_each_tag(const Stored& stored) {
    std::vector<std::string> rows(kRows + 1);
    for (int column = 0; column < std::ssize(kTags); ++column) {
      std::vector<std::string> own = lines(stored, "{1};{2}", 0, column);
      own.insert(own.begin(), "Time;" + kTags[column]);
      own.resize(rows.size(), ";");
      for (std::size_t row = 0; row < rows.size(); ++row)
        rows[row] += (column > 0 ? ";" : "") + own[row];
    }
    return fmt::to_string(fmt::join(rows, "\n"));
  }

 private:
  static std::string stamp(int row, std::int64_t second = 0) {
    const int minute = row + 600;
    return fmt::format("2024-05-{} {:02}:{:02}:{:02}", 13 + minute / 1440, minute / 60 % 24,
                       minute % 60, second);
  }

  Rng rng_;
  std::vector<std::vector<std::string>> cells_;
};

bool always(int /*row*/, int /*column*/) { return true; }

std::string under(const char* header, const std::vector<std::string>& lines) {
  return fmt::format("{}\n{}\n", header, fmt::join(lines, "\n"));
}

using Layouts = ScratchLogs;

TEST_F(Layouts, EveryLayoutOfOneDataSetGivesTheSameDataset) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    Plant plant(seed);
    const Logs plain = read(plant.wide(always), kVariables);
    ASSERT_EQ(plain.data.transitions(), kRows - 1) << seed;
    for (int row = 0; row < kRows; ++row) {
      ASSERT_EQ(plain.data.stale(row, kAnalyser), row % kAnalyserPeriod == 0 ? 0 : 1) << seed;
      ASSERT_EQ(plain.data.stale(row, kTemperature), 0) << seed;
    }
    std::vector<std::string> shuffled = plant.lines(Plant::is_scanned, "{1}\t{2}\t{0}");
    Rng(seed).shuffle(std::span(shuffled));
    const std::map<std::string, std::string> layouts = {
        {"sparse", plant.wide(Plant::is_scanned)},
        {"sparse, on change", plant.wide(plant.on_change())},
        {"graded", plant.wide(always, true)},
        {"long", under("tag,timestamp,value", plant.lines(always, "{},{},{}"))},
        {"long, on change",
         under("entity_id,state,last_changed", plant.lines(plant.on_change(), "{0},{2},{1}Z", 5))},
        {"long, graded", under("VarName;TimeString;VarValue;Validity",
                               plant.lines(Plant::is_scanned, "{};{};{};1"))},
        {"long, shuffled", under("Zeit\tMesswert\tMessstelle", shuffled)},
        {"a time for each tag", plant.time_for_each_tag(Plant::is_scanned)},
        {"a time for each tag, on change", plant.time_for_each_tag(plant.on_change())}};
    for (const auto& [name, text] : layouts) {
      SCOPED_TRACE(fmt::format("{}, seed {}", name, seed));
      const Logs logs = read(text, kVariables);
      EXPECT_EQ(describe_data(logs), describe_data(plain));
      EXPECT_EQ(logs.fingerprint, plain.fingerprint);
      EXPECT_EQ(read(text, kVariables + std::string(R"(, "interval": 60)")).fingerprint,
                plain.fingerprint);
      const Json draft = parse_json(draft_config({folder / "log.csv"}), "draft");
      EXPECT_THAT(read_with(draft.at("data").dump(), "").data.spec.names(),
                  testing::UnorderedElementsAreArray(plain.data.spec.names()));
    }
  }
}

TEST_F(Layouts, AFileForEachTagGivesTheSameDatasetAndInitFindsIt) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Plant plant(seed);
    const Logs plain = read(plant.wide(always), kVariables);
    std::vector<std::filesystem::path> files;
    for (int column = 0; column < std::ssize(kTags); ++column) {
      write(files.emplace_back(folder / (kTags[column] + ".csv")),
            under("history:Site\n\nTimestamp,Trend Flags,Status,Value",
                  plant.lines(plant.on_change(), "{1} EDT,{{ }},{{ok}},{2}", 5, column)));
    }
    const Json draft = parse_json(draft_config(files), "draft");
    EXPECT_EQ(read_with(draft.at("data").dump(), "").fingerprint, plain.fingerprint) << seed;
  }
}

TEST_F(Layouts, AValueOnChangeCarriesOverFromOneExportToTheNext) {
  write("more.csv", "tag,time,value\nx,3,7\nx,4,5\nu,4,2\nx,5,6\n");
  const Logs logs = read("tag,time,value\nu,0,1\nx,0,3\nx,1,4\nx,2,2\n", R"("files": "*.csv")");
  EXPECT_THAT(column_of(logs, 1), ElementsAre(1, 1, 1, 1, 2, 2));
}

TEST_F(Layouts, EpisodesThatEachStartAtZeroKeepTheirOwnTags) {
  const Logs logs =
      read("episode,tag,time,value\na,u,0,1\na,x,0,3\na,x,1,4\nb,u,0,2\nb,x,0,5\nb,x,1,6\n");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(column_of(logs, 1), ElementsAre(1, 1, 2, 2));
}

TEST_F(Layouts, OpenColumnsAreAskedFor) {
  const char* text = "when,site,what,raw,scaled\n7:00,A,x,1,10\n7:00,A,u,2,20\n7:01,A,x,3,30\n";
  EXPECT_THAT(refusal(text), HasSubstr("data.tag and data.value"));
  EXPECT_THAT(refusal(text, R"("tag": "what")"), HasSubstr("data.value"));
  EXPECT_THAT(column_of(read(text, R"("tag": "what", "value": "scaled")"), 0), ElementsAre(10, 30));
  EXPECT_THAT(refusal("tag,time,value\nxx,0,1\nu,0,2\n"), HasSubstr("'xx'"));
}

TEST_F(Layouts, BadQualityIsLeftOutInEachVendorsTerms) {
  for (const auto& [header, good, bad] :
       std::vector<std::array<const char*, 3>>{{"Quality", "G", "B"},
                                               {"x.Quality", "192", "24"},
                                               {"x_quality", "0", "1"},
                                               {"Validity", "1", "0"},
                                               {"Status", "{ok}", "{fault,down}"},
                                               {"x Quality", "Good", "Comm Lost"}}) {
    const Logs logs =
        read(fmt::format("x;{0};u\n5;{1};1\n6;{1};1\n0;{2};1\n7;{1};1\n", header, good, bad));
    EXPECT_THAT(column_of(logs, 0), ElementsAre(5, 6, 7)) << header;
    EXPECT_EQ(logs.dropped.at("bad_quality"), 1) << header;
  }
  for (const char* text :
       {"x,Status,u\n5,Running,1\n6,Running,1\n7,Down,1\n", "x,Status,u\n5,1,1\n6,1,1\n7,0,1\n",
        "x,Air quality,u\n5,1,1\n6,1,1\n7,2,1\n"}) {
    EXPECT_THAT(column_of(read(text), 0), ElementsAre(5, 6, 7)) << text;
  }
}

}  // namespace
}  // namespace inlier
