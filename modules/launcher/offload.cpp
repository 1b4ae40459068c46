#include "modules/launcher/offload.hpp"

namespace hawk::launcher {
namespace {

// A command's short steps share one worker. Its long ones, such as those for several archs, get
// more.
constexpr std::chrono::seconds patience(1);

// The plugin knows all programs of its own compiler. Of another, only the driver's can be had
// cheaply.
std::map<std::string, Digest> programs_of(const WrappedCommand& command) {
  const auto& compiler = command.reading.argv.front();
  // Unrecorded, because this only chooses where the command runs.
  const auto context = command.context.with(command.context.system.unrecorded());
  ToolRunner tools(context, command.plugin);
  const auto is_compiler = [real = real_path(compiler)](const auto& each) {
    return real_path(each.first) == real;
  };
  try {
    const auto& known = find_toolchain(context, command.plugin).programs;
    if (std::ranges::any_of(known, is_compiler)) return known;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
  }
  tools.ask({compiler, "--version"}, {}, HAWK_RUN_REMEMBER);
  return tools.programs();
}

}  // namespace

// A link would have all of its objects sent, to save little.
std::unique_ptr<Offload> Offload::of(const WrappedCommand& command) {
  if ((command.reading.uses & HAWK_USES_DEVICES) || command.is_link()) return nullptr;
  auto* cluster = cluster::Cluster::of(command.context);
  return cluster ? std::make_unique<Offload>(command, *cluster) : nullptr;
}

Offload::Offload(const WrappedCommand& command, cluster::Cluster& cluster)
    : command_(command),
      cluster_(cluster),
      programs_(programs_of(command)),
      toolchain_folder_(parent_of(parent_of(real_path(command.reading.argv.front())))),
      words_(command.reading.argv) {
  cluster_.warns_of_known_faults = false;
  for (const auto& name : to_strings(command.plugin.launcher.environment)) {
    if (command.variables.contains(name)) words_.push_back(command.variables.at(name));
  }
}

bool Offload::is_users(const std::string& path) const {
  const bool is_toolchains =
      path_below(path, toolchain_folder_) && !path_below(command_.cwd, toolchain_folder_);
  return !is_toolchains && command_.is_users()(path);
}

Outcome Offload::run(const Command& tool, RunLimits limits, const std::string& scratch,
                     const std::function<Outcome()>& run_here) {
  const auto run_on_free_core = [&] {
    const auto core = cluster_.wait_for_core(limits.cancelled);
    return run_here();
  };
  std::unique_lock lock(mutex_);
  const bool has_failed = !problem_.empty();
  lock.unlock();
  if (has_failed) return run_on_free_core();

  const Reading& reading = command_.reading;
  auto ran = cluster_.run({.context = command_.context,
                           .command = tool,
                           .limits = limits,
                           .is_users = std::bind_front(&Offload::is_users, this),
                           .programs = programs_,
                           .subject = command_.cwd,
                           .words = words_,
                           .output = absolute_path(reading.output, command_.cwd),
                           .scratch = scratch,
                           .uses_cpu = (reading.uses & HAWK_USES_CPU) != 0,
                           .uses_file_times = (reading.uses & HAWK_USES_FILE_TIMES) != 0,
                           .patience = patience},
                          run_on_free_core);
  lock.lock();
  has_used_worker_ |= ran.is_workers;
  if (problem_.empty()) problem_ = std::move(ran.problem);
  return std::move(ran.outcome);
}

std::string Offload::outcome() {
  const std::lock_guard lock(mutex_);
  if (!problem_.empty()) return "compiled here, as " + problem_;
  return has_used_worker_ ? "compiled on a worker" : "";
}

}  // namespace hawk::launcher
