#include "inlier/data/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "actuators.hpp"
#include "survey.hpp"
#include "text.hpp"

namespace inlier {
namespace {

using data::Role;
using data::Tag;

std::string as_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string as_json(const ColumnName& column) {
  return std::visit([](const auto& name) { return as_json(Json(name)); }, column);
}

std::string in_quotes(const std::string& text) { return as_json(Json(text)); }

bool is_angle(const Tag& tag) {
  return tag.role != Role::action && data::looks_like_radians(tag.title);
}

const char* reason_to_leave_out(const Tag& tag) {
  if (tag.role == Role::terminal || tag.role == Role::reward) return nullptr;
  return tag.role == Role::mode        ? "it looks like a mode"
         : !tag.usable                 ? "it holds few numbers"
         : !(tag.low < tag.high)       ? "it is constant"
         : tag.role == Role::set_point ? "it looks like a set-point"
         : tag.role == Role::index     ? "it looks like bookkeeping"
         : tag.counts                  ? "it only grows, as a time or a counter does"
                                       : nullptr;
}

class Draft {
 public:
  Draft(const std::vector<std::filesystem::path>& files, const DataOptions& given)
      : survey_(data::survey(files, given)), given_(given) {
    leave_out_unfit();
    // The draft is what the reader itself accepts.
    while (!try_reading()) {
    }
  }

  [[nodiscard]] std::string text() const {
    std::string text =
        "// Roles are guessed from the columns' names: check them, and write the reward.\n"
        "{\n  \"data\": {\n";
    text += fmt::format("    \"files\": [\n      {}\n    ],\n", paths(survey_.files, ",\n      "));
    if (!survey_.joined.empty())
      text += fmt::format("    \"join\": [{}],\n", paths(survey_.joined, ", "));
    for (const auto& [key, value] : keys()) text += fmt::format("    \"{}\": {},\n", key, value);
    for (const std::string& line : comments_) text += fmt::format("    // {}\n", line);
    text += list("What the plant shows.", "observations", Role::observation) + ",\n";
    text += list("What affects the plant and no action affects, such as weather.", "disturbances",
                 Role::disturbance) +
            ",\n";
    text += list(R"(What the policy sets. It keeps to the logged range, or to "min" and "max".)",
                 "actions", Role::action) +
            "\n  },\n";
    if (const Tag* reward = first(Role::reward)) {
      return text + fmt::format("  \"reward\": {{\"column\": {}}}\n}}\n", as_json(reward->column));
    }
    const Tag& held = *first(Role::observation);
    const double middle = is_angle(held) ? 0 : held.low / 2 + held.high / 2;
    return text + fmt::format(
                      "  // A stand-in, which holds {0} at {1:.4g}. Write your own goal.\n"
                      "  \"reward\": \"-abs({0} {2} {3:.4g})\"\n}}\n",
                      held.name, middle, middle < 0 ? '+' : '-', std::abs(middle));
  }

 private:
  static constexpr const char* kAboutWhere = R"("where" leaves out the shutdowns that it shows.)";

  static std::string paths(const std::vector<std::string>& files, const char* separator) {
    std::vector<std::string> items(files.size());
    std::ranges::transform(files, items.begin(), in_quotes);
    return fmt::to_string(fmt::join(items, separator));
  }

  [[nodiscard]] std::vector<std::pair<const char*, std::string>> keys() const {
    std::vector<std::pair<const char*, std::string>> keys;
    for (const auto& [key, text] : {std::pair{"encoding", given_.encoding},
                                    {"sheet", given_.sheet},
                                    {"decimal", given_.decimal},
                                    {"zone", given_.zone}}) {
      if (text) keys.emplace_back(key, in_quotes(*text));
    }
    if (!survey_.time.empty()) {
      keys.emplace_back("time", survey_.time.size() == 1 ? in_quotes(survey_.time[0])
                                                         : as_json(Json(survey_.time)));
    }
    for (const auto& [key, column] :
         {std::pair{"tag", given_.tag}, {"value", given_.value}, {"episode", survey_.episode}}) {
      if (column) keys.emplace_back(key, as_json(*column));
    }
    if (const Tag* terminal = first(Role::terminal))
      keys.emplace_back("terminal", as_json(terminal->column));
    if (where_) keys.emplace_back("where", in_quotes(*where_));
    if (step_limit_assumed_)
      keys.emplace_back("episode_steps", std::to_string(data::kUsualStepLimit));
    return keys;
  }

  // Returns whether there were any.
  bool leave_out_unfit() {
    const std::vector<Tag> tags = survey_.tags;
    for (const Tag& tag : tags) {
      if (const char* reason = reason_to_leave_out(tag)) leave_out(tag, fmt::format("{}.", reason));
    }
    return survey_.tags.size() < tags.size();
  }

  void leave_out(const Tag& tag, const std::string& reason) {
    std::erase_if(survey_.tags, [&](const Tag& other) { return other.name == tag.name; });
    std::string line =
        fmt::format("Left out: {}, because {}",
                    data::shown(tag.file ? in_quotes(tag.title) : as_json(tag.column)), reason);
    std::ranges::replace_if(line, data::is_space, ' ');
    comments_.push_back(line);
    const bool nameable =
        tag.column.index() == 0 && !tag.file && tag.title.find('`') == std::string::npos;
    if (tag.off_word.empty() || !nameable || where_) return;
    where_ = fmt::format("`{}` != '{}'", tag.title, tag.off_word);
    comments_.emplace_back(kAboutWhere);
  }

  // Mends the draft where the reader refuses it. Returns whether it needed no mending.
  bool try_reading() {
    fill_required_roles();
    try {
      const Json config = parse_json(text(), "the draft");
      const Tag* reward = first(Role::reward);
      const Logs logs = read_logs(parse_options<DataOptions>(config.at("data"), "data"), "",
                                  reward != nullptr ? std::optional(reward->title) : std::nullopt);
      // These ranges are free of sentinels and spikes.
      for (const Variable& variable : logs.logged) {
        Tag& tag = *std::ranges::find(survey_.tags, variable.name, &Tag::name);
        tag.low = variable.low;
        tag.high = variable.high;
        tag.unit = variable.unit;
      }
      actuators_ = logs.actuators;
      return !leave_out_unfit();
    } catch (const data::UnusableVariable& fault) {
      drop(fault.variable, fault);
    } catch (const MissingColumn& fault) {
      drop(fault.variable, fault);
    } catch (const data::UnusableTime&) {
      if (survey_.time.empty()) throw;
      survey_.time.clear();
    } catch (const data::NoStepLimit&) {
      step_limit_assumed_ = true;
      comments_.emplace_back(
          "The file has no timeouts: set episode_steps to the environment's own limit.");
    } catch (const InputError&) {
      if (!where_) throw;
      drop_where();
    }
    return false;
  }

  void drop_where() {
    where_.reset();
    std::erase(comments_, kAboutWhere);
  }

  void drop(const std::string& variable, const InputError& fault) {
    const auto tag = std::ranges::find_if(survey_.tags, [&](const Tag& one) {
      return one.name == variable || (variable == "reward" && one.role == Role::reward) ||
             (variable == "data.terminal" && one.role == Role::terminal);
    });
    if (tag == survey_.tags.end() && where_) return drop_where();
    if (tag == survey_.tags.end() || survey_.tags.size() <= 2) throw InputError("{}", fault.what());
    leave_out(Tag(*tag), fmt::format("of this: {}", fault.what()));
  }

  // Where no name shows an action, it is the last column; the first is then an observation.
  void fill_required_roles() {
    std::vector<Tag*> usable;
    for (Tag& tag : survey_.tags) {
      if (tag.role != Role::terminal && tag.role != Role::reward) usable.push_back(&tag);
    }
    if (usable.size() < 2) {
      throw InputError(
          "{}: fewer than two columns hold numbers that vary. Log an observation and an "
          "action.{}{}",
          survey_.files.front(), comments_.empty() ? "" : " ",
          comments_.empty() ? "" : comments_.back());
    }
    if (first(Role::action) == nullptr) usable.back()->role = Role::action;
    if (first(Role::observation) != nullptr) return;
    const auto other = std::ranges::find(usable, Role::disturbance, &Tag::role);
    (other != usable.end() ? *other : usable.front())->role = Role::observation;
  }

  [[nodiscard]] const Tag* first(Role role) const {
    const auto found = std::ranges::find(survey_.tags, role, &Tag::role);
    return found == survey_.tags.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::string list(const char* comment, const char* key, Role role) const {
    std::string text = fmt::format("    // {}\n    \"{}\": [", comment, key);
    auto left = std::ranges::count(survey_.tags, role, &Tag::role);
    for (const Tag& tag : survey_.tags) {
      if (tag.role != role) continue;
      const std::string name = in_quotes(tag.name);
      const std::string more =
          (as_json(tag.column) == name ? "" : ", \"column\": " + as_json(tag.column)) +
          (tag.file ? ", \"file\": " + in_quotes(*tag.file) : "") +
          (tag.unit.empty() ? "" : ", \"unit\": " + in_quotes(tag.unit)) +
          (is_angle(tag) ? ", \"angle\": true" : "");
      text += fmt::format("\n      {}{}  // {}",
                          more.empty() ? name : fmt::format("{{\"name\": {}{}}}", name, more),
                          --left > 0 ? "," : "", logged_values(tag));
    }
    return text + (first(role) != nullptr ? "\n    ]" : "]");
  }

  [[nodiscard]] std::string logged_values(const Tag& tag) const {
    const auto action = std::ranges::find(actuators_, tag.name, &Variable::name);
    if (action == actuators_.end() || !action->is_discrete())
      return fmt::format("{:.4g} to {:.4g}", tag.low, tag.high);
    return fmt::format(R"(only {}; the policy keeps to that, unless it has "levels": "any")",
                       data::described(*action));
  }

  data::Survey survey_;
  const DataOptions& given_;
  std::vector<std::string> comments_;
  std::vector<Variable> actuators_;
  std::optional<std::string> where_;
  bool step_limit_assumed_ = false;
};

}  // namespace

std::string draft_config(const std::vector<std::filesystem::path>& files,
                         const DataOptions& given) {
  if (files.empty()) throw InputError("name at least one log to draft a config from.");
  return Draft(files, given).text();
}

}  // namespace inlier
