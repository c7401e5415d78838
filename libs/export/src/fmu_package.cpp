#include "fmu_package.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <memory>

#include "c_compiler.hpp"
#include "c_functions.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/rng.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using Variable = FmuContents::Variable;
using Role = Variable::Role;
using Type = Variable::Type;

constexpr std::string_view kFunctions =
#include "fmu.c.in.inc"
    ;
constexpr std::string_view kDescription =
#include "modelDescription.xml.in.inc"
    ;

#ifdef __APPLE__
constexpr auto kBinary = "binaries/darwin64/{}.dylib";
#else
constexpr auto kBinary = "binaries/linux64/{}.so";
#endif

constexpr std::array kTypeNames = {"Real", "Integer", "Boolean"};
constexpr std::array kRoleNames = {"input", "output", "parameter"};

std::string attribute(std::string_view text) {
  std::string result;
  for (const char letter : one_line(text)) {
    const bool is_special = std::string_view("&<>\"").find(letter) != std::string_view::npos;
    result += is_special ? fmt::format("&#{};", +letter) : std::string(1, letter);
  }
  return result;
}

std::string element(const Variable& variable, const std::string& name, std::size_t reference) {
  std::string details;
  if (!variable.unit.empty()) details += fmt::format(R"( unit="{}")", attribute(variable.unit));
  if (variable.type == Type::boolean && variable.role != Role::output) {
    details += fmt::format(R"( start="{}")", variable.start != 0);
  } else if (variable.role != Role::output) {
    details += fmt::format(R"( start="{}")", variable.start);
  }
  const bool is_continuous = variable.role == Role::input && variable.type == Type::real;
  return fmt::format(
      R"(    <ScalarVariable name="{}" valueReference="{}" causality="{}" variability="{}")"
      "\n      description=\"{}\">\n      <{}{}/>\n    </ScalarVariable>\n",
      attribute(name), reference, kRoleNames.at(static_cast<int>(variable.role)),
      variable.role == Role::parameter ? "fixed"
      : is_continuous                  ? "continuous"
                                       : "discrete",
      attribute(variable.description), kTypeNames.at(static_cast<int>(variable.type)), details);
}

std::string model_description(const FmuContents& contents, const Nameplate& nameplate,
                              const std::string& guid) {
  UniqueNames names(UniqueNames::Case::matters);
  std::set<std::string> units;
  std::map<std::string, std::string> parts = {
      {"identifier", contents.identifier},
      {"guid", guid},
      {"version", attribute(nameplate.fingerprint)},
      {"description",
       attribute(fmt::format("{} The verdict on its run: {}.", contents.description,
                             nameplate.verdict.empty() ? "none" : nameplate.verdict))},
      {"interval", fmt::format("{}", contents.variables.back().start)}};
  for (std::size_t i = 0; i < contents.variables.size(); ++i) {
    const Variable& variable = contents.variables[i];
    parts["variables"] += element(variable, names.take(one_line(variable.name)), i);
    if (!variable.unit.empty() && units.insert(attribute(variable.unit)).second)
      parts["units"] += fmt::format("    <Unit name=\"{}\"/>\n", attribute(variable.unit));
    if (variable.role != Role::output) continue;
    parts["outputs"] += fmt::format("      <Unknown index=\"{}\" dependencies=\"\"/>\n", i + 1);
    parts["initial"] += fmt::format("      <Unknown index=\"{}\"/>\n", i + 1);
  }
  return filled(kDescription, parts);
}

std::string zipped(const std::map<std::string, std::string>& files) {
  const auto require = [](bool succeeded) {
    if (!succeeded) throw Error("cannot pack the FMU: out of memory.");
  };
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  require(memory != nullptr);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  require(archive != nullptr);
  zip_source_keep(memory.get());  // The archive frees it too.
  for (const auto& [name, bytes] : files) {
    zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    constexpr zip_uint16_t kFirstDay = 1 << 5 | 1;  // 1 January 1980, in place of today.
    require(index >= 0 && zip_file_set_dostime(archive.get(), index, 0, kFirstDay, 0) == 0);
  }
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();

  zip_stat_t stat;
  require(zip_source_stat(memory.get(), &stat) == 0 && zip_source_open(memory.get()) == 0);
  std::string bytes(stat.size, '\0');
  require(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace

std::string packaged(FmuContents contents, const Nameplate& nameplate,
                     const std::string& nameplate_json) {
  const bool is_known = nameplate.interval > 0;
  contents.variables.push_back({"interval", Role::parameter, Type::real,
                                is_known ? nameplate.interval : 1, "s",
                                is_known ? "The time from step to step, as in the logs"
                                         : "Set it to the time between the logs' rows"});
  std::uint64_t hash = fingerprint(model_description(contents, nameplate, ""));
  for (const auto& [name, text] : contents.sources) hash = fingerprint(text, hash);
  const std::string guid = fmt::format("{:016x}", hash);

  std::string variables;
  for (const Variable& variable : contents.variables) {
    variables += fmt::format(
        "  {{is_{}, is_{}, {}}},\n", lower_case(kTypeNames.at(static_cast<int>(variable.type))),
        kRoleNames.at(static_cast<int>(variable.role)), c_number(variable.start));
  }
  contents.sources["fmu.c"] =
      filled(kFunctions, {{"guid", guid},
                          {"count", std::to_string(contents.variables.size())},
                          {"variables", variables}});
  std::map<std::string, std::string> files = {
      {"modelDescription.xml", model_description(contents, nameplate, guid)},
      {"resources/nameplate.json", nameplate_json},
      {fmt::format(kBinary, contents.identifier), shared_library(contents.sources, "fmu.c")}};
  for (auto& [name, text] : contents.sources) files["sources/" + name] = std::move(text);
  return zipped(files);
}

}  // namespace inlier::exports
