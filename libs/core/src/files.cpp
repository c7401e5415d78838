#include "inlier/core/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

// Makes a rename durable. Some file systems cannot, and the file itself is whole either way.
void sync_folder(const std::filesystem::path& folder) {
  const int handle = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (handle < 0) return;
  ::fsync(handle);
  ::close(handle);
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: cannot read it: {}.", path.string(), error.message());
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("{}: cannot read it: {}.", path.string(), last_error());
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  const std::filesystem::path aside = folder / ("." + path.filename().string() + ".inlier-part");
  const int file = ::open(aside.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  std::string failure;
  if (file < 0 || !write_all(file, bytes) || ::fsync(file) != 0) failure = last_error();
  if (file >= 0 && ::close(file) != 0 && failure.empty()) failure = last_error();
  if (failure.empty() && ::rename(aside.c_str(), path.c_str()) != 0) failure = last_error();
  if (!failure.empty()) {
    ::unlink(aside.c_str());
    throw Error("{}: cannot write it: {}.", path.string(), failure);
  }
  sync_folder(folder);
}

void write_new_file(const std::filesystem::path& path, std::string_view bytes, bool replace) {
  // A device or a pipe is never replaced: reading it fails.
  const bool may_replace = replace && std::filesystem::is_regular_file(path);
  if (!may_replace && std::filesystem::exists(path) && read_file(path) != bytes) {
    throw InputError("{} exists, and holds something else. Move it, or choose another name.",
                     path.string());
  }
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  write_file(path, bytes);
}

}  // namespace inlier
