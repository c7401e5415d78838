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
// Where files wait until all of them are written. A ledger there means that they are.
constexpr const char* kNext = ".inlier-next";

std::string stamp(std::string_view bytes) { return fmt::format("{:016x}", fingerprint(bytes)); }

// Leaves nothing behind on a full disk.
void fill_or_remove(const fs::path& folder, const std::function<void()>& fill) {
  try {
    fs::create_directories(folder);
    fill();
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    throw;
  }
}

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
                           Note note, const std::string& spared)
    : path_(std::move(path)), note_(std::move(note)), lock_(path_), ledger_(read_ledger(path_)) {
  install_next_result();
  for (const std::string& name : names) {
    if (ledger_.files.contains(name) || !fs::exists(fs::symlink_status(path_ / name))) continue;
    throw InputError("{} exists, and inlier did not make it. Move it, or choose another --out.",
                     (path_ / name).string());
  }
  const bool is_this_result = ledger_.finished && ledger_.key == key && !was_edited();
  if (!spared.empty() && fs::exists(path_ / spared) && !is_this_result) {
    throw InputError(
        "{}: it holds a finished run, whose {} this would remove. Choose another --out, or use "
        "'inlier run' to replace the whole run.",
        path_.string(), spared);
  }
  if ((ledger_.finished && ledger_.key != key) || was_edited()) {
    keep_earlier_result(Curves::included);
    ledger_.finished = false;
    for (auto& [name, contents] : ledger_.files) {
      if (!contents.empty() && fs::exists(path_ / name)) contents = stamp(read_file(path_ / name));
    }
  }
  ledger_.key = std::move(key);
  for (const std::string& name : names) ledger_.files.try_emplace(name);
  write_ledger(ledger_, path_);
}

bool OutputFolder::has_finished(const std::string& name) const {
  return ledger_.finished && ledger_.files.contains(name) && fs::exists(path_ / name);
}

void OutputFolder::publish(const std::map<std::string, std::string>& files) {
  // With the same key, weights differ after --redo, or where other code or another machine made
  // them.
  if (was_edited() || (ledger_.finished && has_other_weights(files))) {
    keep_earlier_result(Curves::left_out);
  }
  Ledger next{.key = ledger_.key, .finished = true};
  for (const auto& [name, contents] : ledger_.files) {
    // A name that we left free is the user's to take.
    if (contents.empty() && fs::exists(path_ / name)) next.files.try_emplace(name);
  }
  fill_or_remove(path_ / kNext, [&] {
    for (const auto& [name, bytes] : files) {
      write_file(path_ / kNext / name, bytes);
      next.files[name] = stamp(bytes);
    }
    write_ledger(next, path_ / kNext);
  });
  install_next_result();
}

void OutputFolder::install_next_result() {
  const fs::path waiting = path_ / kNext;
  if (fs::exists(waiting / kLedger)) {
    const Ledger next = read_ledger(waiting);
    for (const auto& [name, contents] : ledger_.files) {
      if (!contents.empty() && !next.files.contains(name)) fs::remove(path_ / name);
    }
    for (const auto& [name, contents] : next.files) {
      if (fs::exists(waiting / name)) fs::rename(waiting / name, path_ / name);
    }
    fs::rename(waiting / kLedger, path_ / kLedger);
    ledger_ = next;
  }
  fs::remove_all(waiting);
}

void OutputFolder::require_run(const fs::path& path) {
  if (fs::exists(path / kNext / kLedger)) {
    throw InputError(
        "{}: its files are from two results, because a run stopped while it replaced them. Give "
        "the same 'inlier run' command again.",
        path.string());
  }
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
    throw InputError("{}: the file is damaged. Restore it, or use another folder.", file.string());
  }
}

void OutputFolder::write_ledger(const Ledger& ledger, const fs::path& path) {
  write_file(path / kLedger, to_text({{"format", kFolderFormat},
                                      {"key", ledger.key},
                                      {"finished", ledger.finished},
                                      {"files", ledger.files}}));
}

bool OutputFolder::was_edited() const {
  return std::ranges::any_of(ledger_.files, [&](const auto& file) {
    const auto& [name, contents] = file;
    return !contents.empty() && fs::exists(path_ / name) &&
           stamp(read_file(path_ / name)) != contents;
  });
}

bool OutputFolder::has_other_weights(const std::map<std::string, std::string>& files) const {
  return std::ranges::any_of(files, [&](const auto& file) {
    const auto& [name, bytes] = file;
    return name.ends_with(".safetensors") && fs::exists(path_ / name) &&
           read_file(path_ / name) != bytes;
  });
}

void OutputFolder::keep_earlier_result(Curves curves) const {
  int number = 1;
  while (fs::exists(path_ / "earlier" / std::to_string(number))) ++number;
  const fs::path kept = path_ / "earlier" / std::to_string(number);
  const auto copy = [&](const fs::path& file) {
    if (!fs::is_regular_file(file)) return;
    write_new_file(path_ / kNext / file.lexically_relative(path_), read_file(file));
  };
  fill_or_remove(path_ / kNext, [&] {
    for (const auto& [name, contents] : ledger_.files) {
      if (path_ / name == checkpoints() || (contents.empty() && curves == Curves::left_out))
        continue;
      copy(path_ / name);
      if (!fs::is_directory(path_ / name)) continue;
      for (const auto& entry : fs::recursive_directory_iterator(path_ / name)) copy(entry);
    }
    fs::create_directories(kept.parent_path());
    fs::rename(path_ / kNext, kept);
  });
  if (note_) note_(fmt::format("The earlier result is kept in {}.", kept.string()));
}

}  // namespace inlier
