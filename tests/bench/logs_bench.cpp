// logs_bench FOLDER DATA_JSON: the time to read logs and to check them, and the peak memory.
#include <fstream>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/data/logs.hpp"
#include "measure.hpp"

int main(int argc, char** argv) try {
  using namespace inlier;
  if (argc != 3) throw InputError("usage: logs_bench FOLDER DATA_JSON");
  const auto options = parse_options<DataOptions>(parse_json(argv[2], "DATA_JSON"), "data");
  Logs logs;
  const double read = microseconds_for([&] { logs = read_logs(options, argv[1]); });
  const double check = microseconds_for([&] { check_logs(logs.data); });
  // getrusage would report the peak of the process that started this one.
  std::ifstream status("/proc/self/status");
  std::int64_t peak_kb = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> peak_kb;
  }
  fmt::println("{}", Json{{"read", read},
                          {"check", check},
                          {"rows", logs.data.rows.rows()},
                          {"peak_mb", peak_kb / 1024}}
                         .dump());
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
