#include "inlier/pipeline/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "inlier/core/json.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLedger = ".inlier.json";

std::string stamp(std::string_view bytes) { return fmt::format("{:016x}", fingerprint(bytes)); }

}  // namespace

OutputFolder::Lock::Lock(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && ::access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw InputError("{}: cannot write there: {}. Choose another --out.", folder.string(),
                     error.message());
  }
  handle_ = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  // Where the file system has no locks, the run goes on without one.
  if (::flock(handle_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(handle_);
    throw InputError("{}: another run is using this folder. Wait for it, or choose another --out.",
                     folder.string());
  }
}

OutputFolder::Lock::~Lock() { ::close(handle_); }

OutputFolder::OutputFolder(fs::path path, const std::vector<std::string>& names, std::string key,
                           const Note& note)
    : path_(std::move(path)), lock_(path_), ledger_(read_ledger(path_)) {
  for (const std::string& name : names) {
    if (ledger_.files.contains(name) || !fs::exists(fs::symlink_status(path_ / name))) continue;
    throw InputError("{} exists, and inlier did not make it. Move it, or choose another --out.",
                     (path_ / name).string());
  }
  if ((ledger_.finished && ledger_.key != key) || was_edited()) {
    keep_earlier_result(note);
    ledger_.finished = false;
    for (auto& [name, contents] : ledger_.files) {
      if (!contents.empty() && fs::exists(path_ / name)) contents = stamp(read_file(path_ / name));
    }
  }
  ledger_.key = std::move(key);
  for (const std::string& name : names) ledger_.files.try_emplace(name);
  write_ledger();
}

bool OutputFolder::has_finished(const std::string& name) const {
  return ledger_.finished && ledger_.files.contains(name) && fs::exists(path_ / name);
}

void OutputFolder::publish(const std::map<std::string, std::string>& files) {
  // A kill in mid-publication must not look like the user's edit.
  const Ledger before = ledger_;
  for (auto& [name, contents] : ledger_.files) contents.clear();
  write_ledger();
  for (const auto& [name, bytes] : files) {
    write_file(path_ / name, bytes);
    ledger_.files[name] = stamp(bytes);
  }
  for (const auto& [name, contents] : before.files) {
    if (!contents.empty() && !files.contains(name)) fs::remove(path_ / name);
  }
  // A name that we left free is the user's to take.
  std::erase_if(ledger_.files, [&](const auto& file) { return !fs::exists(path_ / file.first); });
  ledger_.finished = true;
  write_ledger();
}

void OutputFolder::require_run(const fs::path& path) {
  if (!fs::exists(path / "policy.pt")) {
    throw InputError(
        "{}: no finished run is there (it has no policy.pt). Make one with 'inlier run'.",
        path.string());
  }
  read_ledger(path);
}

OutputFolder::Ledger OutputFolder::read_ledger(const fs::path& path) {
  const fs::path file = path / kLedger;
  if (!fs::exists(file)) return {};
  try {
    const Json json = parse_json(read_file(file), file.string());
    if (const int format = json.at("format"); format > kFolderFormat) {
      throw InputError("{}: it has format {}, and this release reads up to {}. Upgrade inlier.",
                       path.string(), format, kFolderFormat);
    }
    Ledger ledger{json.at("key"), json.at("finished"), json.at("files")};
    // It says what we may delete, so it never points outside its folder.
    std::erase_if(ledger.files, [](const auto& entry) {
      return entry.first.empty() || entry.first.starts_with('.') ||
             entry.first.find('/') != std::string::npos;
    });
    return ledger;
  } catch (const Json::exception&) {
    throw InputError("{}: the file is damaged. Choose another --out.", file.string());
  }
}

void OutputFolder::write_ledger() const {
  write_file(path_ / kLedger, to_text({{"format", kFolderFormat},
                                       {"key", ledger_.key},
                                       {"finished", ledger_.finished},
                                       {"files", ledger_.files}}));
}

bool OutputFolder::was_edited() const {
  return std::ranges::any_of(ledger_.files, [&](const auto& file) {
    const auto& [name, contents] = file;
    return !contents.empty() && fs::exists(path_ / name) &&
           stamp(read_file(path_ / name)) != contents;
  });
}

void OutputFolder::keep_earlier_result(const Note& note) const {
  int number = 1;
  while (fs::exists(path_ / "earlier" / std::to_string(number))) ++number;
  const fs::path copy = path_ / "earlier" / std::to_string(number);
  fs::create_directories(copy);
  for (const auto& [name, contents] : ledger_.files) {
    if (path_ / name == checkpoints() || !fs::exists(path_ / name)) continue;
    fs::copy(path_ / name, copy / name, fs::copy_options::recursive);
  }
  if (note) note(fmt::format("The earlier result is kept in {}.", copy.string()));
}

}  // namespace inlier
