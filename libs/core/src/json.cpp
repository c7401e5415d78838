#include "inlier/core/json.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

// A pass of its own, because the parser that takes a callback is quadratic in a list's length.
class Inspector {
 public:
  explicit Inspector(std::string_view source) : source_(source) {}

  bool start_object(std::size_t /*size*/) {
    constexpr std::size_t kMostLevels = 64;
    if (keys_.size() == kMostLevels) {
      throw InputError("{}: nesting is past the limit of {} levels.", source_, kMostLevels);
    }
    keys_.emplace_back();
    return value();
  }
  bool end_object() {
    keys_.pop_back();
    return true;
  }
  bool start_array(std::size_t size) { return start_object(size); }
  bool end_array() { return end_object(); }

  bool key(const std::string& name) {
    // Ordered objects find keys by a linear search.
    constexpr std::size_t kMostKeys = 4096;
    if (!keys_.back().insert(name).second) {
      throw InputError("{}: the key {:.100} is given twice. Keep one.", source_, Json(name).dump());
    }
    if (keys_.back().size() > kMostKeys) {
      throw InputError("{}: an object is past the limit of {} keys.", source_, kMostKeys);
    }
    return true;
  }

  bool null() { return value(); }
  bool boolean(bool /*value*/) { return value(); }
  bool number_integer(std::int64_t /*value*/) { return value(); }
  bool number_unsigned(std::uint64_t /*value*/) { return value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return value(); }
  bool string(const std::string& /*value*/) { return value(); }
  bool binary(const Json::binary_t& /*value*/) { return value(); }

  [[nodiscard]] bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                                 const Json::exception& error) const {
    const std::string_view message = error.what();
    const bool after_comma = message.ends_with("unexpected '}'; expected string literal") ||
                             message.ends_with("unexpected ']'; expected '[', '{', or a literal");
    throw InputError("{}: not valid JSON:{:.300}.{}", source_,
                     message.substr(message.find(']') + 1),
                     after_comma ? " Remove any comma after the last item." : "");
  }

 private:
  // Ordered objects copy all that they hold as they grow.
  bool value() {
    constexpr int kMostValues = 200'000;
    if (++values_ <= kMostValues) return true;
    throw InputError("{}: it is past the limit of {} values.", source_, kMostValues);
  }

  std::string_view source_;
  std::vector<std::set<std::string>> keys_;  // Of each open object or list.
  int values_ = 0;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view source) {
  if (text.size() > kMostJsonBytes) {
    throw InputError("{}: {} bytes of JSON is past the limit of 4 MiB.", source, text.size());
  }
  // The parser would take a zero byte for the end, and ignore the rest.
  if (text.find('\0') != std::string_view::npos) {
    throw InputError("{}: this is not UTF-8 text. Save it in UTF-8.", source);
  }
  Inspector inspector(source);
  Json::sax_parse(text, &inspector, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace inlier
