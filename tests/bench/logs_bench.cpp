// logs_bench FOLDER DATA_JSON: the time to read logs and to check them, and the peak memory.
#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/data/logs.hpp"

int main(int argc, char** argv) try {
  using namespace inlier;
  if (argc != 3) throw InputError("usage: logs_bench FOLDER DATA_JSON");
  const auto now = [] { return std::chrono::steady_clock::now(); };
  const auto microseconds = [](std::chrono::duration<double, std::micro> time) {
    return time.count();
  };
  const auto options = parse_options<DataOptions>(parse_json(argv[2], "DATA_JSON"), "data");
  const auto start = now();
  const Logs logs = read_logs(options, argv[1]);
  const auto read = now();
  check_logs(logs.data);
  const auto checked = now();
  // getrusage would report the peak of the process that started this one.
  std::ifstream status("/proc/self/status");
  std::int64_t peak_kb = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> peak_kb;
  }
  fmt::print("{}", to_text({{"read", microseconds(read - start)},
                            {"check", microseconds(checked - read)},
                            {"rows", logs.data.rows.rows()},
                            {"peak_mb", peak_kb / 1024}}));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
