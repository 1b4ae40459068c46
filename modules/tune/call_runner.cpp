// Times a call, in the program hawk-trial. A forked child would not do: a GPU's driver does not
// survive a fork, and a crash or a hang on a GPU ends only with its process.
#include <algorithm>
#include <list>

#include "exec/installation.hpp"
#include "hawk/bundle.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/layout.hpp"
#include "modules/tune/constraint.hpp"
#include "modules/tune/floats.hpp"
#include "modules/tune/runner.hpp"
#include "modules/tune/varied_data.hpp"
#include "modules/tune/workload.hpp"
#include "util/format.hpp"

namespace hawk::tuning {
namespace {

// A reference is often computed in a wider type than the kernel's.
std::string as_type_of(const Array& output, const Array& expected, const std::string& name) {
  const auto from = float_type_of(expected.dtype), to = float_type_of(output.dtype);
  const bool are_alike = from && to && (expected.dtype == from) == (output.dtype == to);
  if (expected.shape.count() != output.shape.count() ||
      (expected.dtype != output.dtype && !are_alike)) {
    throw Error(
        ErrorKind::usage,
        format_text("the expected answer for {} is {} items of {}, but the array is {} of {}",
                    quote(name), expected.shape.count(), to_string(expected.dtype),
                    output.shape.count(), to_string(output.dtype)));
  }
  auto given = runtime::content_of(expected);
  if (!from || !to) return given;
  std::string bytes(output.bytes(), '\0');
  for (std::size_t i = 0; i < bytes.size() / to->bytes; ++i)
    write_number(*to, bytes.data(), i, read_number(*from, given, i));
  return bytes;
}

class CallRunner : public Runner {
 public:
  CallRunner(const RequestContext& context, const Workload& workload, const TuneOptions& options,
             const Device& device)
      : Runner(context),
        workload_(workload),
        options_(options),
        device_(device),
        job_{.kernel = workload.kernel,
             .driver = is_on_gpu() ? driver().path() : "",
             .arguments = workload.arguments,
             .tolerance = context.settings().text("autotune_tolerance")},
        arrays_(folder_.path(), job_) {}

 private:
  bool is_on_gpu() const { return device_.target != Device::host; }
  runtime::Driver& driver() const { return runtime::Driver::of(device_.target); }
  std::string file(const std::string& name) const { return folder_.path() + "/" + name; }

  void measure(const Result& built, Trial& trial) override {
    job_.launch = workload_.launch ? workload_.launch(trial.config) : Launch();
    job_.launch.stream = nullptr;
    job_.launch.device = device_;
    job_.attributes = options_.attributes ? options_.attributes(trial.config) : LaunchAttributes();
    remove_tree(file("bundle"));
    bundle::write(built, file("bundle"));
    if (has_reference()) return run_checked(sets_, true, trial);

    choose_compared(built);
    run_job({DataSet::given}, true, true, trial);
    // The arguments do not match the kernel, so this is a usage error and not a bad config.
    if (trial.dropped == "failed") throw Error(ErrorKind::usage, trial.reason);
    if (trial.dropped.empty()) adopt_expected(trial);
    if (trial.dropped.empty()) apply_check(DataSet::given, trial);
  }

  void check_reference(const Result&, const Config&) override {
    const auto is_writable = [&](std::size_t i) { return !arrays_[i].is_read_only; };
    if (std::ranges::none_of(job_.compared, is_writable)) return;
    const auto record = [&] {
      Trial trial;
      run_job({DataSet::varied}, true, false, trial);
      return trial.dropped.empty();
    };
    if (vary_data(arrays_, job_.compared, record)) {
      // The default config may give no steady answer on numbers that it was not meant for.
      Trial again;
      run_checked({DataSet::varied}, false, again);
      if (again.dropped.empty()) sets_.push_back(DataSet::varied);
    }
    if (std::ranges::none_of(sets_, std::bind_front(&CallRunner::would_catch_idle_kernel, this))) {
      throw Uncheckable();
    }
  }

  bool would_catch_idle_kernel(DataSet set) const {
    if (options_.check) return !ask_check(set, &SavedArrays::before).empty();
    return std::ranges::any_of(job_.compared, [&](std::size_t i) {
      return !first_difference(arrays_[i].dtype, arrays_.after(set, i), arrays_.before(set, i),
                               tolerances_)
                  .empty();
    });
  }

  std::size_t position_of(const std::string& name) const {
    const auto named = std::ranges::find(parameters_, name);
    const std::size_t position =
        named == parameters_.end() ? integer_in(name).value_or(-1) : named - parameters_.begin();
    if (std::ranges::count(arrays_.positions(), position) > 0) return position;
    throw Error(ErrorKind::usage, "the output " + quote(name) +
                                      " is no array among the arguments; give its position from 0, "
                                      "or a portable kernel's parameter");
  }

  void choose_compared(const Result& built) {
    parameters_ = function_in(built, workload_.kernel).parameters();
    Strings names = context_.settings().at("autotune_outputs").items;
    for (const auto& [name, array] : options_.expected) names.push_back(name);
    job_.compared = names.empty() ? arrays_.positions() : std::vector<std::size_t>();
    for (const auto& name : names) {
      if (name != "none") job_.compared.push_back(position_of(name));
    }
  }

  // The default config is held to the expected answers, which then take the place of its outputs.
  void adopt_expected(Trial& trial) const {
    for (const auto& [name, expected] : options_.expected) {
      const auto i = position_of(name);
      const auto bytes = as_type_of(arrays_[i], expected, name);
      const auto difference =
          first_difference(arrays_[i].dtype, bytes, arrays_.after(DataSet::given, i), tolerances_);
      if (!difference.empty()) {
        trial = {trial.config, 0, "wrong", format_text("in argument {}, {}", i + 1, difference)};
      }
      arrays_.set_after(DataSet::given, i, bytes);
    }
  }

  std::string ask_check(DataSet set,
                        std::string (SavedArrays::*content)(DataSet, std::size_t) const) const {
    auto arguments = job_.arguments;
    std::list<std::string> memory;
    for (const auto i : arrays_.positions()) {
      auto& array = std::get<Array>(arguments[i]);
      array.data = memory.emplace_back((arrays_.*content)(set, i)).data();
      array.device = {};
    }
    return options_.check(arguments);
  }

  void apply_check(DataSet set, Trial& trial) const {
    const auto why = options_.check ? ask_check(set, &SavedArrays::after) : "";
    if (why.empty()) return;
    trial = {trial.config, 0, "wrong", (set == DataSet::varied ? "on varied numbers, " : "") + why};
  }

  void run_checked(const std::vector<DataSet>& sets, bool is_timed, Trial& trial) {
    run_job(sets, options_.check != nullptr, is_timed, trial);
    for (const DataSet set : sets) {
      if (trial.dropped.empty()) apply_check(set, trial);
    }
  }

  void run_job(const std::vector<DataSet>& sets, bool records, bool is_timed, Trial& trial) {
    job_.sets = sets;
    job_.records = records;
    job_.is_timed = is_timed;
    write_file(file("job"), encode(job_));
    remove_tree(file("outcome"));
    if (!run_program({home() + "/modules/hawk-trial", folder_.path()}, trial)) return;
    const auto config = std::move(trial.config);
    trial = status_of(file("outcome")) ? decode_trial(read_start(file("outcome")))
                                       : Trial{{}, 0, "crashed", "it ended its process"};
    trial.config = config;
    if (trial.dropped == no_device) refuse_device(trial.reason);
  }

  // The compute mode alone is no reason to refuse, since MPS lets processes share such a GPU.
  [[noreturn]] void refuse_device(const std::string& reason) const {
    const bool is_exclusive = is_on_gpu() && driver().is_exclusive(device_.index);
    throw Error(
        ErrorKind::runtime,
        format_text(
            "a search runs each candidate in a second process, which cannot use {}{}: {}; "
            "{}, give a config that `hawk tune` found beforehand, or set use_default_config",
            to_string(device_), is_exclusive ? " in exclusive-process mode" : "", reason,
            is_exclusive ? "start MPS" : "leave it room for a copy of the arrays"));
  }

  const Workload& workload_;
  const TuneOptions& options_;
  const Device device_;
  Job job_;
  const SavedArrays arrays_;
  Strings parameters_;
  std::vector<DataSet> sets_ = {DataSet::given};
};

}  // namespace

std::unique_ptr<Runner> call_runner(const RequestContext& context, const Workload& workload,
                                    const TuneOptions& options, const Device& device) {
  if (options.check && !options.expected.empty()) {
    throw Error(ErrorKind::usage, "give the expected answers or a checking function, and not both");
  }
  if (device.target != Device::host) {
    auto& driver = runtime::Driver::of(device.target);
    const auto entered = driver.enter(device.index);
    if (driver.is_capturing(options.stream)) {
      throw Error(ErrorKind::usage,
                  "a search cannot run while a graph is being captured; call the kernel once "
                  "before the capture, or set use_default_config");
    }
  }
  return std::make_unique<CallRunner>(context, workload, options, device);
}

}  // namespace hawk::tuning
