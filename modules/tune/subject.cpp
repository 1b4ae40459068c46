#include "modules/tune/subject.hpp"

#include <algorithm>

#include "modules/kernel/portable.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/function.hpp"
#include "modules/runtime/layout.hpp"
#include "modules/tune/space.hpp"
#include "util/machine.hpp"
#include "util/parallel.hpp"

namespace hawk::tuning {
namespace {

std::string cpu_identity() {
  // Ignore cgroup v1 limits, as existing keys do, so that stored results stay valid.
  return std::to_string(threads_for(usable_cores(false))) +
         join(cpu_lines({"model name", "cpu family", "model", "CPU implementer", "CPU part"}), "");
}

bool can_specialize_warps(const std::string& arch) {
  const auto nvidia = gpu::CudaArch::from_name(arch);
  return nvidia && nvidia->major() >= 9;
}

}  // namespace

Subject::Subject(const Context& context, Session& session, Request request,
                 const Workload& workload, const TuneOptions& options)
    : context_(context), request_(std::move(request)), workload_(workload), tuning_(options) {
  const auto resolved = session.resolve(request_);
  const ResolvedSettings& settings = resolved.settings;
  is_portable_ =
      kernel::is_portable(resolved, read_sources(session.context_for(resolved), request_));
  if (is_command()) {
    choose_target_for_command();
  } else {
    choose_target_for_call(settings);
  }
  if (settings.is_on("static_shapes") && !is_command()) fix_sizes();
  if (is_portable_ && is_forced(settings) && settings.at("tunables").items.empty()) {
    request_.settings["tunables"] =
        target() == "host" ? "unroll=1,2,4,8" : "block_size=256,64,128,512,1024";
  }
  const auto all_macros =
      join(settings.at("tunables").items, " ") + join(settings.at("config").items, " ");
  if (holds(all_macros, "warp_specialize") &&
      !std::ranges::all_of(device_archs(), can_specialize_warps)) {
    request_.settings["allow_warp_specialize"] = false;
  }
}

void Subject::choose_target_for_command() {
  if (!holds(join(workload_.command, " "), "{}")) {
    throw Error(ErrorKind::usage,
                "the command must hold {}, which stands for the candidate's binary");
  }
  if (tuning_.check || !tuning_.expected.empty()) {
    throw Error(ErrorKind::usage,
                "a command is checked by what it prints, and takes no expected answers or "
                "checking function");
  }
  request_.targets = context_.targets(request_);
  if (request_.targets.size() == 1) return;
  throw Error(ErrorKind::usage, "this kernel is for " + join(request_.targets, " and ") +
                                    ", so say which target to tune");
}

void Subject::choose_target_for_call(const ResolvedSettings& settings) {
  device_ = runtime::device_of(workload_.arguments);
  if (workload_.launch)
    device_ = workload_.launch(Space(settings, is_portable_).chosen()).device.value_or(device_);
  request_.targets = {runtime::target_name(device_.target)};
  request_.settings[target() + ".emit"] = runtime::loadable_outputs(device_.target).front();
  if (device_.target != Device::host) fit_to_gpu(settings);
}

// Whatever the user has left open is chosen for the arrays' GPU, and not for all that are
// visible.
void Subject::fit_to_gpu(const ResolvedSettings& settings) {
  const auto is_open = [&](const std::string& name) {
    const auto setting = settings.all.find(name);
    return setting != settings.all.end() && setting->second.from == Origin::built_in;
  };
  if (is_open(target() + ".arch")) {
    request_.project_settings.push_back({target() + ".arch", device_archs(), arch_of_call});
  }
  const auto driver = runtime::Driver::of(device_.target).version();
  if (driver && is_open("cuda.driver_version")) {
    request_.settings["cuda.driver_version"] = split(driver->toolkit(), " ").back();
  }
}

void Subject::fix_sizes() {
  Strings sizes;
  for (const Argument& argument : workload_.arguments) {
    if (runtime::samples_in(argument)) continue;
    const Array* array = runtime::array_in(argument);
    sizes.push_back(std::to_string(array ? array->shape.count() : 1));
  }
  // As a project setting, this define is merged with the defines of every other layer.
  request_.project_settings.push_back(
      {"defines", Strings{"HAWK_SIZES=" + join(sizes, ",")}, "static_shapes"});
}

Strings Subject::device_archs() const {
  if (target() == "host") return {"host"};
  if (!is_command())
    return {gpu::arch_name(runtime::Driver::of(device_.target).arch(device_.index))};
  const auto visible = context_.devices(target());
  return visible.empty() ? context_.settings(request_).settings.at(target() + ".arch").value.items()
                         : visible;
}

std::string Subject::device_model() const {
  const bool is_on_host = target() == "host" || is_command();
  return is_on_host ? cpu_identity() : runtime::Driver::of(device_.target).name(device_.index);
}

}  // namespace hawk::tuning
