#include "c_compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"

extern char** environ;

namespace inlier::exports {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = fs::absolute(fs::temp_directory_path()) / "inlier-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      throw Error("{}: cannot make it: {}.", name, std::generic_category().message(errno));
    path = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

// CC may be several words, as in "ccache gcc".
std::vector<std::string> compiler() {
  const char* given = std::getenv("CC");
  std::istringstream text(given != nullptr ? given : "");
  std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
  if (words.empty()) words.emplace_back("cc");
  return words;
}

// With no shell. What it prints goes to `log`.
bool succeeds(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  ::posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw InputError(
        "an FMU needs a C compiler, and '{}' cannot be run: {}. Install one, or name it in the "
        "environment variable CC.",
        command[0], std::generic_category().message(error));
  }
  int status = -1;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace

std::string shared_library(const std::map<std::string, std::string>& sources,
                           const std::string& main) {
  const ScratchFolder folder;
  for (const auto& [name, text] : sources) write_file(folder.path / name, text);
  const fs::path library = folder.path / "library";
  const fs::path log = folder.path / "log";
  std::vector<std::string> command = compiler();
  command.insert(command.end(),
                 {"-std=c99", "-O2", "-fPIC", "-shared", folder.path / main, "-o", library, "-lm"});
  if (!succeeds(command, log) || !fs::exists(library)) {
    throw InputError(
        "the C compiler '{}' could not build the FMU. Name another in the environment variable CC. "
        "It said: {:.400}",
        command[0], read_file(log));
  }
  return read_file(library);
}

}  // namespace inlier::exports
