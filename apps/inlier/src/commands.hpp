#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/registry.hpp"

// Each subcommand takes its parsed arguments, prints its result, and returns the exit status.
namespace inlier::cli {

struct JobArguments {
  std::string config;
  std::string out;
  std::string report;
  std::vector<std::string> settings;
  std::vector<std::string> redo;
  Hardware hardware;
  double checkpoint_seconds = 30;
  bool json = false;
};
void print_logs(const Json& summary);
void print_verdict(const Json& summary);
int check_command(const JobArguments& arguments, const Registry& registry);
int fit_command(const JobArguments& arguments, const Registry& registry);
int run_command(const JobArguments& arguments, const Registry& registry);

int demo_command(const std::string& folder, const Hardware& hardware, const Registry& registry);

struct CollectArguments {
  std::string env;
  std::int64_t episodes = 100;
  std::string stop_when;
  std::string policy;
  std::int64_t seed = 1;
  std::string out;
  bool force = false;
};
int collect_command(const CollectArguments& arguments, const Registry& registry);

struct EvaluateArguments {
  std::string folder;
  std::string env;
  int episodes = 1000;
  std::int64_t seed = 1;
  std::string count;
  bool json = false;
};
int evaluate_command(const EvaluateArguments& arguments, const Registry& registry);

struct CompareArguments {
  std::vector<std::string> folders;
  std::vector<std::string> logs;
  Hardware hardware;
  bool json = false;
};
int compare_command(const CompareArguments& arguments, const Registry& registry);

struct ReproduceArguments {
  std::string paper;
  std::string out;
  bool quick = false;
  std::int64_t seed = 1;
  std::optional<int> seeds;
  int threads = 1;
};
int reproduce_command(const ReproduceArguments& arguments);

struct ExportArguments {
  std::string folder;
  std::string c_header;
  std::string onnx;
  std::string structured_text;
  std::string fmu;
  std::string model_fmu;
  std::string name = "inlier";
  bool force = false;
};
int export_command(const ExportArguments& arguments);

struct ReplayArguments {
  std::string folder;
  std::vector<std::string> logs;
  std::vector<std::string> join;
};

struct ActArguments {
  ReplayArguments replay;  ///< Its logs are none, or hold the rows before the hand-over.
  bool force = false;
};
int act_command(const ActArguments& arguments, const Registry& registry);

struct ShadowArguments {
  ReplayArguments replay;
  std::vector<std::string> setpoints;
  std::string out;
  bool json = false;
};
int shadow_command(const ShadowArguments& arguments, const Registry& registry);

struct LiveArguments {
  std::string source;
  std::string link;
  bool control = false;
  std::string plan;
  std::vector<std::string> setpoints;
  std::string log;
  std::optional<std::int64_t> steps;
  bool force = false;
};
int live_command(const LiveArguments& arguments, const Registry& registry);

struct ServeArguments {
  std::string env;
  std::string out;
  double interval = 5;
  bool fast = false;
  std::int64_t seed = 1;
};
int serve_command(const ServeArguments& arguments);

int contracts_command(const std::vector<std::string>& kinds, const Registry& registry);
int list_command(bool json, const Registry& registry);

}  // namespace inlier::cli
