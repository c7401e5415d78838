#include "inlier/data/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "roles.hpp"
#include "table.hpp"
#include "text.hpp"

namespace inlier {
namespace {

using data::Role;
using data::Source;

struct Guess {
  std::string header;
  std::string name;
  std::string column;  // As JSON.
  Role role = Role::observation;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  std::int64_t numbers = 0;
  std::int64_t rows = 0;
};

std::string as_json(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

// By number where the header is absent, repeated, or not the UTF-8 that JSON needs.
std::string reference_to(const Source& source, int column) {
  const std::string& header = source.header[column];
  const bool usable = !header.empty() && std::ranges::count(source.header, header) == 1 &&
                      as_json(header).find("\ufffd") == std::string::npos;
  return usable ? as_json(header) : std::to_string(column + 1);
}

class Draft {
 public:
  explicit Draft(const std::vector<std::filesystem::path>& files) {
    // The step limit only moves the ends of episodes, which the draft does not look at.
    const DataOptions options{.episode_steps = kUsualStepLimit};
    for (const auto& file : files) {
      const Source source = data::open_source(file, options);
      if (files_.empty()) find_time_and_episode(source);
      (add_columns(source) || !time_ ? files_ : joined_)
          .push_back(as_json(std::filesystem::absolute(file).lexically_normal().string()));
    }
    leave_out_unusable();
    fill_required_roles();
  }

  [[nodiscard]] std::string text() const {
    std::string text =
        "// Roles are guessed from the columns' names: check them, and write the reward.\n"
        "{\n  \"data\": {\n";
    text += fmt::format("    \"files\": [\n      {}\n    ],\n", fmt::join(files_, ",\n      "));
    if (!joined_.empty()) text += fmt::format("    \"join\": [{}],\n", fmt::join(joined_, ", "));
    if (time_) text += fmt::format("    \"time\": {},\n", as_json(*time_));
    if (episode_) text += fmt::format("    \"episode\": {},\n", as_json(*episode_));
    if (const Guess* terminal = first(Role::terminal)) {
      text += fmt::format("    \"terminal\": {},\n", terminal->column);
    }
    for (const std::string& line : left_out_) text += fmt::format("    // Left out: {}\n", line);
    text += list("What the plant shows.", "observations", Role::observation) + ",\n";
    text += list("What affects the plant and no action affects, such as weather.", "disturbances",
                 Role::disturbance) +
            ",\n";
    text += list(R"(What the policy sets. It keeps to the logged range, or to "min" and "max".)",
                 "actions", Role::action) +
            "\n  },\n";
    if (const Guess* reward = first(Role::reward)) {
      return text + fmt::format("  \"reward\": {{\"column\": {}}}\n}}\n", reward->column);
    }
    const Guess& held = *first(Role::observation);
    const double middle = is_angle(held) ? 0 : held.low / 2 + held.high / 2;
    return text + fmt::format(
                      "  // A stand-in, which holds {0} at {1:.4g}. Write your own goal.\n"
                      "  \"reward\": \"-abs({0} {2} {3:.4g})\"\n}}\n",
                      held.name, middle, middle < 0 ? '+' : '-', std::abs(middle));
  }

 private:
  static constexpr int kUsualStepLimit = 1000;

  static bool is_angle(const Guess& guess) {
    return guess.role != Role::action && data::looks_like_radians(guess.header);
  }

  void find_time_and_episode(const Source& source) {
    episode_ = data::episode_header(source);
    time_ = data::time_header(source);
    // A capital T is more often a temperature.
    if (!time_ && std::ranges::count(source.header, "t") == 1) time_ = "t";
    main_header_ = source.header;
  }

  // Returns whether the file has the first one's columns.
  bool add_columns(const Source& source) {
    std::vector<data::Request> requests;
    bool is_main = true;
    for (int column = 0; column < std::ssize(source.header); ++column) {
      const std::string& header = source.header[column];
      is_main = is_main && std::ranges::find(main_header_, header) != main_header_.end();
      if (header != time_ && header != episode_) requests.push_back({column, data::Kind::number});
    }
    const data::Cells cells = source.read(requests);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      Guess& guess = guess_for(source, requests[i].column);
      for (const double value : cells.columns[i].values) {
        ++guess.rows;
        if (!std::isfinite(value)) continue;
        ++guess.numbers;
        guess.low = std::min(guess.low, value);
        guess.high = std::max(guess.high, value);
      }
    }
    return is_main;
  }

  Guess& guess_for(const Source& source, int column) {
    const std::string reference = reference_to(source, column);
    const auto known = std::ranges::find(guesses_, reference, &Guess::column);
    if (known != guesses_.end()) return *known;
    const std::string& header = source.header[column];
    const std::string stem =
        header.empty() ? fmt::format("x{}", column + 1) : data::name_from(header);
    std::string name = stem;
    for (int count = 2; !names_.insert(name).second; ++count) {
      name = fmt::format("{:.56}_{}", stem, count);
    }
    // Beside named columns, one without a name is the row number that pandas writes.
    const bool row_number = column == 0 && header.empty() && !source.header.back().empty();
    return guesses_.emplace_back(
        Guess{header, name, reference, row_number ? Role::index : data::guess_role(header)});
  }

  void leave_out_unusable() {
    std::erase_if(guesses_, [&](const Guess& guess) {
      if (guess.role == Role::terminal || guess.role == Role::reward) return false;
      const char* reason = 2 * guess.numbers < guess.rows  ? "it holds few numbers"
                           : !(guess.low < guess.high)     ? "it is constant"
                           : guess.role == Role::set_point ? "it looks like a set-point"
                           : guess.role == Role::index     ? "it looks like bookkeeping"
                                                           : nullptr;
      if (reason != nullptr) {
        left_out_.push_back(fmt::format("{}, because {}.", data::shown(guess.column), reason));
      }
      return reason != nullptr;
    });
  }

  // Where no name shows an action, it is the last column; the first is then an observation.
  void fill_required_roles() {
    std::vector<Guess*> usable;
    for (Guess& guess : guesses_) {
      if (guess.role != Role::terminal && guess.role != Role::reward) usable.push_back(&guess);
    }
    if (usable.size() < 2) {
      throw InputError(
          "{}: fewer than two columns hold numbers that vary. Log an observation and "
          "an action.",
          files_.front());
    }
    if (first(Role::action) == nullptr) usable.back()->role = Role::action;
    if (first(Role::observation) != nullptr) return;
    const auto other = std::ranges::find(usable, Role::disturbance, &Guess::role);
    (other != usable.end() ? *other : usable.front())->role = Role::observation;
  }

  [[nodiscard]] const Guess* first(Role role) const {
    const auto found = std::ranges::find(guesses_, role, &Guess::role);
    return found == guesses_.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::string list(const char* comment, const char* key, Role role) const {
    std::string text = fmt::format("    // {}\n    \"{}\": [", comment, key);
    auto left = std::ranges::count(guesses_, role, &Guess::role);
    for (const Guess& guess : guesses_) {
      if (guess.role != role) continue;
      const std::string name = as_json(guess.name);
      const std::string more = (guess.column == name ? "" : ", \"column\": " + guess.column) +
                               (is_angle(guess) ? ", \"angle\": true" : "");
      text += fmt::format("\n      {}{}  // {:.4g} to {:.4g}",
                          more.empty() ? name : fmt::format("{{\"name\": {}{}}}", name, more),
                          --left > 0 ? "," : "", guess.low, guess.high);
    }
    return text + (first(role) != nullptr ? "\n    ]" : "]");
  }

  std::vector<std::string> files_;  // These two as JSON.
  std::vector<std::string> joined_;
  std::vector<std::string> main_header_;
  std::optional<std::string> time_;
  std::optional<std::string> episode_;
  std::vector<Guess> guesses_;
  std::set<std::string> names_;
  std::vector<std::string> left_out_;
};

}  // namespace

std::string draft_config(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) throw InputError("name at least one log to draft a config from.");
  return Draft(files).text();
}

}  // namespace inlier
