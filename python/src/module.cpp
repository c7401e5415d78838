// inlier._native, which python/inlier/_native.pyi describes. It is one source, because pybind11's
// headers are slow to compile. JSON crosses as text.
#include <pybind11/eigen.h>
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "batch_controller.hpp"
#include "hosted_plant.hpp"
#include "inlier/cli/cli.hpp"
#include "inlier/core/files.hpp"
#include "inlier/data/logs.hpp"
#include "inlier/density/kde.hpp"
#include "inlier/density/mixture_fit.hpp"
#include "inlier/pipeline/finished_run.hpp"
#include "inlier/pipeline/live_job.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/pipeline/pipeline.hpp"
#include "inlier/report/text.hpp"
#include "inlier/report/text_table.hpp"
#include "simulated_plant.hpp"
#include "single_lane.hpp"
#include "sweep_page.hpp"
#include "watched_session.hpp"

namespace inlier::python {
namespace {

namespace fs = std::filesystem;
namespace py = pybind11;
using Text = const std::string&;
using Texts = std::vector<std::string>;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

void set_error(const char* type, const std::exception& error) {
  // A message can quote bytes of a log that are not UTF-8.
  py::set_error(py::module_::import("inlier.errors").attr(type),
                py::bytes(error.what()).attr("decode")("utf-8", "replace"));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const InputError& error) {
    set_error("InputError", error);
  } catch (const Error& error) {
    set_error("Error", error);
  } catch (const fs::filesystem_error& error) {
    set_error("Error", error);
  }
}

void bind_configs(py::module_& module) {
  py::class_<HostedPlant>(module, "HostedPlant")
      .def(py::init<HostedPlant::Ranges, HostedPlant::Ranges, std::vector<bool>, HostedPlant::Reset,
                    HostedPlant::Step>());
  module.def("read_json", [](const fs::path& file) {
    return to_text(parse_json(read_file(file), file.string()));
  });
  module.def("apply_setting", [](Text config, Text setting) {
    Json json = parse_json(config, "the config");
    apply_setting(json, setting);
    return to_text(json);
  });
  py::class_<Config>(module, "Config")
      .def(py::init([](Text json, const fs::path& folder, const OpenPlant& open) {
        return std::make_unique<Config>(parse_json(json, "the config"), folder,
                                        registry_with(open));
      }))
      .def("resolved", [](const Config& config) { return to_text(config.resolved); })
      .def(
          "files_fingerprint",
          [](const Config& config) {
            const auto logs =
                read_logs(config.data, config.folder, config.task.reward_column).fingerprint;
            const Json model = config.resolved["dynamics"].value("file", Json());
            if (!model.is_string()) return logs;
            return fingerprint(read_file(config.folder / model.get<std::string>()), logs);
          },
          WithoutGil());
}

void bind_jobs(py::module_& module) {
  module.def(
      "main",
      [](const Texts& arguments, const OpenPlant& open) {
        std::vector<const char*> argv = {"inlier"};
        for (Text argument : arguments) argv.push_back(argument.c_str());
        const int status =
            cli::run(static_cast<int>(argv.size()), argv.data(), registry_with(open));
        std::fflush(stdout);
        return status;
      },
      WithoutGil());
  py::class_<WatchedSession>(module, "Session")
      .def(py::init([](int threads, Text device, const Texts& redo, double checkpoint_seconds,
                       bool prints, const decltype(Session::before_stage)& before_stage) {
        return std::make_unique<WatchedSession>(Session{.hardware = {threads, device},
                                                        .redo = redo,
                                                        .checkpoint_seconds = checkpoint_seconds,
                                                        .before_stage = before_stage},
                                                prints);
      }))
      .def("stop", &WatchedSession::stop)
      .def("progress", &WatchedSession::progress)
      .def(
          "check",
          [](const WatchedSession& self, const Config& config) {
            return to_text(check(config, self.session()));
          },
          WithoutGil())
      .def("fit", &WatchedSession::perform<fit>, WithoutGil())
      .def("run", &WatchedSession::perform<run>, WithoutGil());
  module.def(
      "evaluate",
      [](const fs::path& folder, Text env, int episodes, std::int64_t seed, Text count,
         const OpenPlant& open) {
        return to_text(evaluate(folder,
                                {.env = env, .episodes = episodes, .seed = seed, .count = count},
                                registry_with(open)));
      },
      WithoutGil());
}

void bind_finished_runs(py::module_& module) {
  py::class_<BatchController>(module, "Policy")
      .def(py::init([](const fs::path& folder) {
        return std::make_unique<BatchController>(load_controller(folder));
      }))
      .def("nameplate",
           [](const BatchController& self) { return to_text(self.controller().nameplate); })
      .def("window", [](const BatchController& self) { return self.controller().window(); })
      .def("require_deployable",
           [](const BatchController& self, const fs::path& folder) {
             require_deployable(self.controller(), folder, "pass force=True");
           })
      .def("reset", &BatchController::reset)
      .def("forward", &BatchController::forward)
      .def("observe", &BatchController::observe)
      .def("alarms", [](const BatchController& self) { return self.alarms(); })
      .def("status", &BatchController::status)
      .def("in_data", &BatchController::in_data);
  py::class_<SingleLane>(module, "SingleLane")
      .def(py::init([](const fs::path& folder) {
        return std::make_unique<SingleLane>(load_run_environment(folder, builtins()));
      }))
      .def("spec", [](const SingleLane& self) { return to_text(self.spec()); })
      .def("reset", &SingleLane::reset)
      .def("step", &SingleLane::step)
      .def("applied", &SingleLane::applied);
}

void bind_live(py::module_& module) {
  using Step = Supervisor::Step;
  using Doubles = std::vector<double>;
  module.def("suggest", [](Text wanted, const Texts& known) { return suggest(wanted, known); });
  module.def("prepare_live", [](Text source, bool control, Text plan, bool force,
                                const OpenPlant& open) {
    LiveJob job = prepare_live({source, control, plan, force}, registry_with(open));
    return std::pair(std::make_unique<Supervisor>(std::move(job.supervisor)), to_text(job.columns));
  });
  py::class_<Supervisor::Scan>(module, "Scan")
      .def(py::init<Doubles, Doubles, Doubles, double, std::optional<double>>());
  py::class_<Step>(module, "Step")
      .def_property_readonly("mode", [](const Step& self) { return to_string(self.mode); })
      .def_property_readonly(
          "commands", [](const Step& self) { return self.write == Supervisor::Write::commands; })
      .def_property_readonly(
          "releases", [](const Step& self) { return self.write == Supervisor::Write::release; })
      .def_readonly("actions", &Step::actions)
      .def_readonly("heartbeat", &Step::heartbeat)
      .def_readonly("alarms", &Step::alarms)
      .def_readonly("remark", &Step::remark)
      .def_readonly("inputs", &Step::inputs)
      .def_readonly("applied_before", &Step::applied_before);
  py::class_<Supervisor>(module, "Supervisor")
      .def_readonly_static("MOST_HEARTBEAT", &Supervisor::kMostHeartbeat)
      .def("step", &Supervisor::step)
      .def("miss", &Supervisor::miss)
      .def("undelivered", &Supervisor::undelivered)
      .def("stop", &Supervisor::stop);
  py::class_<SimulatedPlant>(module, "SimulatedPlant")
      .def(py::init([](Text env, std::uint64_t seed) {
        return std::make_unique<SimulatedPlant>(parse_environment(env, builtins()), seed);
      }))
      .def("spec", [](const SimulatedPlant& self) { return to_text(self.spec()); })
      .def("readings", &SimulatedPlant::readings)
      .def("own_action", &SimulatedPlant::own_action)
      .def("restart_controller", &SimulatedPlant::restart_controller)
      .def("step", &SimulatedPlant::step);
}

void bind_kde(py::module_& module) {
  py::class_<Kde>(module, "Kde")
      .def(py::init([](const Matrix& points, std::optional<double> bandwidth, bool cross_validated,
                       std::uint64_t seed) {
        const py::gil_scoped_release released;
        auto kde = std::make_unique<Kde>(Kde::Options{
            bandwidth, cross_validated ? Kde::Rule::cross_validated : Kde::Rule::scott});
        Rng rng(seed);
        kde->fit(points, std::vector<double>(points.cols()), rng);
        return kde;
      }))
      .def("bandwidth", &Kde::bandwidth)
      .def(
          "log_density",
          [](const Kde& self, const Matrix& points) {
            Vector out(points.rows());
            self.log_density(points, std::span(out.data(), out.size()));
            return out;
          },
          WithoutGil());
}

void bind_mixture(py::module_& module) {
  using Units = std::vector<std::tuple<double, Eigen::VectorXd, Eigen::MatrixXd>>;
  module.def(
      "start_mixture",
      [](const Matrix& points, std::optional<int> units, double floor, std::uint64_t seed) {
        MixtureFit how{.units = units, .floor = floor};
        if (units) how.max_steps = 1;  // Only choosing the size takes more.
        Rng rng(seed);
        return fit_mixture(points, std::vector<double>(points.cols()), how, rng);
      },
      WithoutGil());
  py::class_<Mixture>(module, "Mixture")
      .def(py::init([](const std::vector<double>& floors, const Units& units) {
        Mixture mixture(floors, std::vector<double>(floors.size()));
        for (const auto& [weight, mean, covariance] : units)
          mixture.add({weight, mean, covariance});
        return mixture;
      }))
      .def("units",
           [](const Mixture& self) {
             Units units;
             for (int i = 0; i < self.size(); ++i) {
               const Gaussian unit = self.unit(i);
               units.emplace_back(unit.weight, unit.mean, unit.covariance);
             }
             return units;
           })
      .def(
          "batch_step", [](Mixture& self, const Matrix& points) { return self.batch_step(points); },
          WithoutGil())
      .def(
          "online_steps",
          [](Mixture& self, const Matrix& points, double kept) {
            for (Eigen::Index i = 0; i < points.rows(); ++i) {
              self.online_step(row_span(points, i), kept, Forgetting::plain);
            }
          },
          WithoutGil())
      .def(
          "log_density",
          [](const Mixture& self, const Matrix& points) {
            Eigen::VectorXd out(points.rows());
            for (Eigen::Index i = 0; i < points.rows(); ++i) {
              out[i] = self.log_density(row_span(points, i));
            }
            return out;
          },
          WithoutGil())
      .def(
          "shares_by_column",
          [](const Mixture& self, const Matrix& points) {
            Eigen::MatrixXd out(self.size(), points.rows());
            for (Eigen::Index i = 0; i < points.rows(); ++i) {
              self.shares(row_span(points, i), std::span(&out(0, i), self.size()));
            }
            return out;
          },
          WithoutGil());
}

void bind_outputs(py::module_& module) {
  module.def("write_file", [](const fs::path& path, std::string_view bytes) {
    write_new_file(path, bytes, /*replace=*/true);
  });
  py::class_<OutputFolder>(module, "OutputFolder")
      .def(py::init<fs::path, Texts, std::string, OutputFolder::Note>())
      .def("publish", &OutputFolder::publish);
  module.def("number", &report::number);
  py::class_<report::Table>(module, "Table")
      .def(py::init<Texts, std::vector<Texts>>())
      .def("__str__", &report::as_text);
  py::class_<SweepRow>(module, "SweepRow")
      .def(py::init<std::string, std::vector<double>, double, double, double>());
  module.def("sweep_page", &sweep_page);
}

}  // namespace
}  // namespace inlier::python

PYBIND11_MODULE(_native, module) {
  using namespace inlier::python;
  py::register_local_exception_translator(translate);
  module.attr("version") = INLIER_VERSION;
  bind_configs(module);
  bind_jobs(module);
  bind_finished_runs(module);
  bind_live(module);
  bind_kde(module);
  bind_mixture(module);
  bind_outputs(module);
}
