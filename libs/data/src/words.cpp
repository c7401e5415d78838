#include "words.hpp"

#include <algorithm>
#include <limits>

#include "numbers.hpp"
#include "text.hpp"
#include "text_columns.hpp"

namespace inlier::data {
namespace {

template <class Visit>
void for_each_sample(std::span<Series* const> parts, Visit visit) {
  for (Series* part : parts) std::ranges::for_each(*part, visit);
}

struct Census {
  std::int64_t numbers = 0;
  std::int64_t with_unit = 0;
  bool measured = false;                  // Some number is neither 0 nor 1.
  std::map<std::uint16_t, double> units;  // Each with its factor, once that is known.
  std::map<std::uint16_t, Sample> words;  // Each with its meaning, likewise.
};

Census census_of(std::span<Series* const> parts) {
  Census census;
  for_each_sample(parts, [&](const Sample& sample) {
    if (std::isnan(sample.value)) {
      if (sample.word != 0) census.words.try_emplace(sample.word);
      return;
    }
    ++census.numbers;
    census.measured = census.measured || (sample.value != 0 && sample.value != 1);
    if (sample.word == 0) return;
    ++census.with_unit;
    census.units.try_emplace(sample.word, NAN);
  });
  return census;
}

// "Off" is 0 in a column of switch positions, but among measurements it is a failed reading.
Sample meaning_of(const std::string& text, const Wanted& wanted, bool measured) {
  const std::string word = folded(text);
  for (const auto& [given, value] : wanted.options.values) {
    if (folded(given) == word) return {.value = value, .fault = Fault::none};
  }
  for (const char* nothing : {"na", "n/a", "null", "none", "undefined", "-"}) {
    if (word == nothing) return {};
  }
  if (wanted.use == Use::word) return {.value = label_of(word), .fault = Fault::none};
  const std::optional<bool> truth = measured ? std::nullopt : parse_truth(word);
  return truth ? Sample{.value = *truth ? 1.0 : 0.0, .fault = Fault::none}
               : Sample{.fault = Fault::failed};
}

// A mix is converted only to a unit that is stated, so that every log of the plant reads alike.
void settle_units(Census& census, std::span<const std::string> words, int index, const Place& place,
                  Reading& reading) {
  Wanted& wanted = reading.wanted[index];
  const VariableOptions& variable = wanted.options;
  if (wanted.unit.empty()) wanted.unit = place.unit;
  if (2 * census.with_unit <= census.numbers) return;
  const std::string& first = words[census.units.begin()->first];
  if (wanted.unit.empty() && is_utf8(first)) wanted.unit = shown(first);
  const bool stated = variable.unit || !place.unit.empty();
  const std::string unit = variable.unit.value_or(wanted.unit.empty() ? first : wanted.unit);
  for (auto& [word, factor] : census.units) {
    const std::optional<double> by = conversion(words[word], unit);
    factor = by.value_or(1);
    if (by ? *by == 1 || stated : census.units.size() == 1) continue;
    const std::string other = words[word] == first ? unit : first;
    reading.unusable.emplace(
        index,
        fmt::format("{}: its values are in both '{}' and '{}'. {}", place.name, shown(other),
                    shown(words[word]),
                    by ? fmt::format(R"(Give {} a "unit" to convert them to.)", variable.name)
                       : "Export them in one unit."));
  }
}

struct Tally {
  std::int64_t rows = 0;
  std::int64_t usable = 0;
  std::int64_t failed = 0;
  Sample first_failed;

  void add(const Sample& sample) {
    ++rows;
    usable += sample.usable() ? 1 : 0;
    if (sample.fault == Fault::failed && failed++ == 0) first_failed = sample;
  }
};

void account_for_failures(const Tally& tally, std::span<const std::string> words, int index,
                          const Place& place, Reading& reading) {
  constexpr std::int64_t kFewFailures = 10;
  const auto& [rows, usable, failed, sample] = tally;
  const std::string text = sample.word == 0 ? "" : "'" + shown(words[sample.word]) + "' in ";
  const std::string example =
      failed == 0 ? "" : fmt::format(", such as {}row {}", text, sample.origin - place.first + 1);
  const std::string finding =
      fmt::format("{}: no number in {} of {}{}.", place.name, usable == 0 ? rows : failed,
                  counted(rows, "row"), example);
  if (usable == 0 || (failed > usable && failed >= kFewFailures)) {
    reading.unusable.emplace(
        index, finding + R"( Choose another column, or give its words numbers in "values".)");
  } else if (failed > 0) {
    reading.logs.notes.push_back(finding);
  }
}

}  // namespace

void settle_words(std::span<Series* const> parts, std::span<const std::string> words, int index,
                  const Place& place, Reading& reading) {
  const Wanted& wanted = reading.wanted[index];
  Census census = words.size() > 1 ? census_of(parts) : Census();
  for (auto& [word, meaning] : census.words) {
    meaning = meaning_of(words[word], wanted, census.measured);
  }
  settle_units(census, words, index, place, reading);
  Tally tally;
  for_each_sample(
      parts, [&, offset = wanted.options.offset, sparse = place.sparse](Sample& sample) {
        if (sample.word != 0 && std::isnan(sample.value)) {
          const Sample& meaning = census.words.at(sample.word);
          sample.value = meaning.value;
          sample.fault = meaning.fault;
        } else if (sample.word != 0) {
          sample.value *= census.units.at(sample.word);
        }
        const bool fits = std::abs(sample.value - offset) <= std::numeric_limits<float>::max();
        if (sample.usable() ? !fits : !sparse)
          sample = {NAN, sample.origin, Fault::failed, false, sample.word};
        tally.add(sample);
      });
  account_for_failures(tally, words, index, place, reading);
}

}  // namespace inlier::data
