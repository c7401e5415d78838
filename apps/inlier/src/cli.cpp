#include "inlier/cli/cli.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <thread>

#include "commands.hpp"
#include "inlier/data/draft.hpp"
#include "step_test_command.hpp"
#include "terminal_session.hpp"

namespace inlier::cli {
namespace {

using Command = std::function<int()>;

// Adds a subcommand that, when it is the one given, puts `command` in `chosen`.
CLI::App* add(CLI::App& app, Command& chosen, const char* name, const char* help, Command command) {
  return app.add_subcommand(name, help)->callback([&chosen, command = std::move(command)] {
    chosen = command;
  });
}

void add_threads(CLI::App* command, int& threads) {
  threads = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  command->add_option("--threads", threads, "The most threads to use")->check(CLI::Range(1, 1024));
}

CLI::App* with_config(CLI::App* command, JobArguments& job) {
  command->add_option("CONFIG", job.config, "A JSON config")->required();
  command->add_option("--set", job.settings, "key.path=JSON, in place of the config's value")
      ->allow_extra_args(false);
  add_threads(command, job.hardware.threads);
  command->add_option("--device", job.hardware.device, "Where LibTorch computes")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  command->add_flag("--json", job.json, "Print the summary as JSON");
  return command;
}

void with_folder(CLI::App* command, JobArguments& job) {
  command->add_option("--out", job.out, "The run's folder")->required();
  command->add_option("--redo", job.redo, "Compute a stage again although its inputs are unchanged")
      ->check(CLI::IsMember(
          {"dynamics", "density", "outcomes", "clone", "agent", "ladder", "polish", "loops"}))
      ->allow_extra_args(false);
  command->add_option("--checkpoint-seconds", job.checkpoint_seconds, "Time between checkpoints")
      ->check(CLI::NonNegativeNumber);
}

int parse_and_run(int argc, const char* const* argv, const Registry& registry) {
  CLI::App app("Learns a controller from a plant's logs, and keeps it where the data is.",
               "inlier");
  app.set_version_flag("--version", INLIER_VERSION)->group("");
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();
  Command chosen;
  const char* const env_help = "A built-in plant: its kind, or a JSON object like a config's env";

  JobArguments demo{.out = "inlier-demo"};
  CLI::App* command = add(app, chosen, "demo", "Log a pendulum, and learn to control it from that",
                          [&] { return demo_command(demo.out, demo.hardware, registry); });
  command->add_option("DIR", demo.out, "The folder for its logs, config and run");
  add_threads(command, demo.hardware.threads);

  std::vector<std::filesystem::path> logs;
  DataOptions given;
  command = add(app, chosen, "init", "Print a starting config from a log's columns", [&] {
    fmt::print("{}", draft_config(logs, given));
    return 0;
  });
  command->add_option("LOG", logs, "One or more logs")->required();
  command->add_option("--encoding", given.encoding, "As data.encoding");
  command->add_option("--sheet", given.sheet, "As data.sheet");
  command->add_option("--decimal", given.decimal, "As data.decimal");
  command->add_option("--zone", given.zone, "As data.zone");
  command->add_option_function<std::string>(
      "--tag", [&](const std::string& name) { given.tag = name; }, "As data.tag");
  command->add_option_function<std::string>(
      "--value", [&](const std::string& name) { given.value = name; }, "As data.value");

  CollectArguments collect;
  command = add(app, chosen, "collect", "Write logs from a built-in plant",
                [&] { return collect_command(collect, registry); });
  command->add_option("ENV", collect.env, env_help)->required();
  command->add_option("--episodes", collect.episodes, "How many")->check(CLI::Range(1, 10'000'000));
  command->add_option("--stop-when", collect.stop_when,
                      "The row that meets this expression ends its episode, unwritten");
  command->add_option("--policy", collect.policy,
                      "A run whose policy acts, in place of the plant's own logging controller");
  command->add_option("--seed", collect.seed, "Decides every random draw");
  command->add_option("--out", collect.out, "The CSV file")->required();
  command->add_flag("--force", collect.force, "Replace a file that holds something else");

  JobArguments job;
  with_config(add(app, chosen, "check", "Say whether logs can support a policy; trains nothing",
                  [&] { return check_command(job, registry); }),
              job)
      ->add_option("--report", job.report,
                   "Write a page of each column's trend, and what was left out");
  with_folder(with_config(add(app, chosen, "fit", "Fit the world model and the density",
                              [&] { return fit_command(job, registry); }),
                          job),
              job);
  with_folder(with_config(add(app, chosen, "run", "The whole job; run it again to resume",
                              [&] { return run_command(job, registry); }),
                          job),
              job);

  StepTestArguments test;
  command = add(app, chosen, "step-test", "Plan the cheapest test that shows what the actions do",
                [&] { return step_test_command(test, registry); });
  command
      ->add_option("CONFIG", test.source, "A JSON config; or a run's folder, to settle its verdict")
      ->required();
  command->add_option("--out", test.out, "The CSV file: what to add, a row a step")->required();
  command->add_flag("--setpoints", test.options.setpoints,
                    "Move the loops' set-points, and add nothing to their outputs");
  command->add_option("--cost", test.percent, "By how many percent the plant's error may rise")
      ->check(CLI::Range(0.1, 1000.0));
  command->add_option("--rows", test.options.rows, "Its length; chosen from the logs by default")
      ->check(CLI::Range(2, 10'000'000));
  command->add_option("--hold", test.options.hold, "The mean rows between moves; likewise")
      ->check(CLI::Range(1, 10'000));
  command->add_option("--set", test.settings, "key.path=JSON, in place of the config's value")
      ->allow_extra_args(false);
  command->add_flag("--force", test.force, "Replace a file that holds something else");
  command->add_flag("--json", test.json, "Print JSON");

  EvaluateArguments evaluate;
  command = add(app, chosen, "evaluate",
                "Score a run's policy, in its world model or on a built-in plant",
                [&] { return evaluate_command(evaluate, registry); });
  command->add_option("DIR", evaluate.folder, "The run's folder")->required();
  command->add_option("--env", evaluate.env, env_help);
  command->add_option("--episodes", evaluate.episodes, "How many")->check(CLI::Range(1, 100'000));
  command->add_option("--seed", evaluate.seed, "Decides the starts");
  command->add_option("--count", evaluate.count,
                      "Count the episodes in which this expression ever holds");
  command->add_flag("--json", evaluate.json, "Print JSON");

  CompareArguments compared;
  command = add(app, chosen, "compare", "Score runs in the same models, from the same starts",
                [&] { return compare_command(compared, registry); });
  command->add_option("DIR", compared.folders, "Runs; gains are over the first")
      ->required()
      ->expected(2, 64);
  command->add_option("--logs", compared.logs,
                      "Fit the models to these, in place of the last run's");
  add_threads(command, compared.hardware.threads);
  command->add_flag("--json", compared.json, "Print JSON");

  const char* const join_help = "Further files of the same period, as in data.join";
  ActArguments act;
  command = add(app, chosen, "act",
                "Answer each row of observations on standard input with actions and in_data",
                [&] { return act_command(act, registry); });
  command->add_option("DIR", act.replay.folder, "The run's folder")->required();
  command
      ->add_option("--hand-over", act.replay.logs,
                   "A log that ends with the plant's present action, to take over from")
      ->expected(1);
  command->add_option("--join", act.replay.join, join_help)->allow_extra_args(false);
  command->add_flag("--force", act.force, "Act although the verdict is do-not-deploy");

  ShadowArguments shadow;
  command = add(app, chosen, "shadow", "Replay a new log beside the policy, with no control",
                [&] { return shadow_command(shadow, registry); });
  command->add_option("DIR", shadow.replay.folder, "The run's folder")->required();
  command->add_option("LOG", shadow.replay.logs, "Logs with the columns of the run's own")
      ->required();
  command->add_option("--join", shadow.replay.join, join_help)->allow_extra_args(false);
  command->add_option("--setpoint", shadow.setpoints, "NAME=VALUE or NAME=COLUMN")
      ->allow_extra_args(false);
  command->add_option("--out", shadow.out, "The page to write; DIR/shadow.html by default");
  command->add_flag("--json", shadow.json, "Print JSON");

  ExportArguments exported;
  command = add(app, chosen, "export", "Write a run's controller as C, ONNX, PLC code or an FMU",
                [&] { return export_command(exported); });
  command->add_option("DIR", exported.folder, "The run's folder")->required();
  command->add_option("--c-header", exported.c_header, "Write one C header");
  command->add_option("--onnx", exported.onnx, "Write an ONNX model, and another for a hand-over");
  command->add_option("--structured-text", exported.structured_text,
                      "Write an IEC 61131-3 function block");
  command->add_option("--fmu", exported.fmu, "Write an FMU for co-simulation; needs a C compiler");
  command->add_option("--model-fmu", exported.model_fmu, "Write the world model as such an FMU");
  command->add_option("--name", exported.name, "What every symbol starts with");
  command->add_flag("--force", exported.force,
                    "Export a do-not-deploy run, and replace a file that holds something else");

  LiveArguments live;
  command = add(app, chosen, "live", "Run beside a plant, or in control of it",
                [&] { return live_command(live, registry); });
  command->add_option("DIR", live.source, "The run's folder; or a config, to log and test only")
      ->required();
  command->add_option("LINK", live.link, "A JSON file: the server, and where each signal is")
      ->required();
  command->add_flag("--control", live.control,
                    "Take control while the plant's enable signal is on");
  command
      ->add_option("--plan", live.plan, "A CSV file of what to add to today's controller's output")
      ->check(CLI::ExistingFile);
  command
      ->add_option("--setpoint", live.setpoints, "NAME=VALUE, for one that the link does not map")
      ->allow_extra_args(false);
  command->add_option("--log", live.log, "A new CSV file; live-DATE-TIME.csv by default");
  command->add_option("--steps", live.steps, "Stop after this many")->check(CLI::PositiveNumber);
  command->add_flag("--force", live.force, "Run although the verdict is do-not-deploy");

  ServeArguments serve;
  command = add(app, chosen, "serve", "Serve a built-in plant over OPC UA, to try live on",
                [&] { return serve_command(serve); });
  command->add_option("ENV", serve.env, env_help)->required();
  command->add_option("--out", serve.out, "The folder for its link file and keys")->required();
  command->add_option("--interval", serve.interval, "Seconds a step")
      ->check(CLI::Range(0.001, 86400.0));
  command->add_flag("--fast", serve.fast, "Take a step whenever live asks, and not by the clock");
  command->add_option("--seed", serve.seed, "Decides every random draw")
      ->check(CLI::NonNegativeNumber);

  ReproduceArguments reproduce;
  command = add(app, chosen, "reproduce", "A paper's experiment, with its figures beside ours",
                [&] { return reproduce_command(reproduce); });
  command->add_option("PAPER", reproduce.paper, "Which one")
      ->required()
      ->check(CLI::IsMember({"gmm-q", "density-guided"}));
  command->add_option("--out", reproduce.out, "The folder for its report")->required();
  command->add_flag("--quick", reproduce.quick, "Only show that it runs, in seconds");
  command->add_option("--seed", reproduce.seed, "Decides every random draw")
      ->check(CLI::NonNegativeNumber);
  command
      ->add_option("--seeds", reproduce.seeds,
                   "Runs for each row: 10 for gmm-q, and 3 for density-guided")
      ->check(CLI::Range(1, 100));
  add_threads(command, reproduce.threads);

  bool list_json = false;
  add(app, chosen, "list",
      "Environments, world models, densities and agents, with their keys and defaults",
      [&] { return list_command(list_json, registry); })
      ->add_flag("--json", list_json, "Print JSON");

  std::vector<std::string> kinds;
  add(app, chosen, "contracts", "Check that kinds keep the promises that a job relies on",
      [&] { return contracts_command(kinds, registry); })
      ->add_option("KIND", kinds,
                   "Environments, world models, densities or agents; all of them if none")
      ->default_str("");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && argc > 1 && argv[1][0] != '-' &&
        app.get_subcommands().empty()) {
      std::vector<std::string> names;
      for (const CLI::App* known : app.get_subcommands({})) names.push_back(known->get_name());
      throw InputError("unknown command '{}'. {}", argv[1], suggest(argv[1], names));
    }
    return app.exit(error) == 0 ? 0 : 2;
  }
  // A file size limit then fails a write, as a full disk does, and is reported.
  std::signal(SIGXFSZ, SIG_IGN);
  const int status = chosen();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("standard output: cannot write it: {}.", std::generic_category().message(errno));
  }
  // A script must not go on to its next command, although this one reached its end.
  stop_if_interrupted();
  return status;
}

}  // namespace

int run(int argc, const char* const* argv, const Registry& registry) {
  const auto failed = [](std::string message, int status) {
    // Users' names must not break the line or move the cursor.
    std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
    fmt::println(stderr, "inlier: {}", message);
    return status;
  };
  try {
    return parse_and_run(argc, argv, registry);
  } catch (const InputError& error) {
    return failed(error.what(), 2);
  } catch (const Interrupted& error) {
    return failed(error.what(), 130);
  } catch (const std::filesystem::filesystem_error& error) {
    return failed(fmt::format("{}: {}.", error.path1().string(), error.code().message()), 1);
  } catch (const std::bad_alloc&) {
    return failed("out of memory. Use fewer rows or columns, or smaller networks.", 1);
  } catch (const std::exception& error) {
    return failed(error.what(), 1);
  }
}

}  // namespace inlier::cli
