#include <sys/statvfs.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "hawk/cache.hpp"
#include "modules/cluster/admin.hpp"
#include "modules/launcher/interposing.hpp"
#include "modules/remote/admin.hpp"

namespace hawk::cli {
namespace {

// A note reports something that is normal on many healthy machines, such as having no GPU.
enum class Status { ok, note, problem };

struct Finding {
  Status status;
  std::string subject, message;
};
using Findings = std::vector<Finding>;

void check_space(const cache::Stats& stats, Findings& findings) {
  struct statvfs disk{};
  if (::statvfs(stats.dir.c_str(), &disk) != 0) return;
  const std::uint64_t free = disk.f_bavail * disk.f_frsize;
  if (free + stats.disk_bytes >= stats.max_bytes) return;
  findings.push_back(
      {free < (16 << 20) ? Status::problem : Status::note, "cache",
       "its disk has only " + size_text(free) + " free; make room, or lower cache.max_size"});
}

void check_cache(const Context& context, Findings& findings) {
  try {
    if (cache::verify(context, false).damaged) {
      return findings.push_back(
          {Status::problem, "cache", "it is damaged; run 'hawk cache verify'"});
    }
    const auto stats = cache::stats(context);
    findings.push_back({Status::ok, "cache",
                        stats.dir.string() + " on " + stats.file_system + " is sound, and uses " +
                            size_text(stats.disk_bytes) + " of " + size_text(stats.max_bytes)});
    if (!stats.problem.empty()) findings.push_back({Status::problem, "cache", stats.problem});
    check_space(stats, findings);
    if (const auto mode = context.settings().settings.at("cache.mode").value.text(); mode != "on") {
      findings.push_back(
          {Status::note, "cache", "nothing new is stored, as cache.mode is " + mode});
    }
  } catch (const Error& error) {
    findings.push_back({Status::problem, "cache", error.what()});
  }
}

void check_remote(const Context& context, Findings& findings) {
  const auto stats = remote::stats(context);
  if (!stats) return;
  const auto [problem, has_leases] = remote::check(context);
  if (!problem.empty()) {
    return findings.push_back({Status::problem, "remote", stats->address + ": " + problem});
  }
  findings.push_back(
      {Status::ok, "remote",
       stats->address + " can be read" + (stats->is_writable ? " and written" : "")});
  if (stats->is_writable && !has_leases) {
    findings.push_back(
        {Status::note, "remote",
         "it has no conditional writes, so machines that start together may each compile"});
  }
  if (stats->is_signed) return;
  findings.push_back({Status::note, "remote",
                      "whoever can write there chooses the code that you run; see "
                      "cache.remote_key_file"});
}

// Compiles the plugin's sample for the arch that a real build would use, so that a GPU which the
// compiler does not support shows up.
Finding try_compile(const Context& context, const PluginInfo& plugin) {
  if (plugin.sample.empty() || plugin.archs.empty())
    return {Status::ok, plugin.name, plugin.toolchain};
  Request request{
      .sources = {{"sample" + (plugin.extensions.empty() ? "" : plugin.extensions.front()),
                   plugin.sample}},
      .targets = {plugin.target},
      .settings = {{plugin.target + ".plugin", plugin.name},
                   {plugin.target + ".emit", plugin.emits.front()},
                   {"defines", {"SAMPLE_VALUE=2"}}}};
  try {
    if (context.arch(plugin.target).empty())
      request.settings[plugin.target + ".arch"] = plugin.archs.back();
    const auto result = context.build(request, terminal_hooks());
    const Entry& entry = result.artifacts.front().entries.at(plugin.target);
    Finding finding{Status::ok, plugin.name,
                    plugin.toolchain + " builds " + join(entry.images, ", ")};
    if (entry.origin == "worker") finding.message += " on a worker";
    for (const auto& [name, message] : result.warnings) {
      if (!contains({"uncacheable", "arch-lowered", "worker-failed"}, name)) continue;
      finding = {Status::problem, plugin.name, message};
    }
    return finding;
  } catch (const Error& error) {
    return {Status::problem, plugin.name,
            plugin.toolchain + " cannot build a small kernel: " + error.what()};
  }
}

void check_plugins(const Context& context, Findings& findings) {
  const auto list = context.plugins();
  const auto settings = context.settings().settings;
  for (const auto& warning : list.warnings)
    findings.push_back({Status::problem, "plugins", warning.message});
  Strings device_targets;
  bool has_any = false;
  for (const auto& plugin : list.plugins) {
    const auto path = settings.find(plugin.name + ".path");
    const bool is_wanted = path != settings.end() && path->second.from != Origin::built_in;
    findings.push_back(plugin.available ? try_compile(context, plugin)
                                        : Finding{is_wanted ? Status::problem : Status::note,
                                                  plugin.name, plugin.reason});
    finish_terminal();
    has_any |= plugin.available;
    if (plugin.target != "host") add_unique(device_targets, plugin.target);
  }
  if (!has_any)
    findings.push_back({Status::problem, "plugins", "no toolchain is installed; start with g++"});
  for (const auto& target : device_targets) {
    const auto devices = context.devices(target);
    findings.push_back({devices.empty() ? Status::note : Status::ok, target,
                        devices.empty()
                            ? "no device is visible; to build for one, set " + target + ".arch"
                            : "visible devices: " + join(devices, ", ")});
  }
}

// Workers need not have every toolchain, so it is enough if one works there.
void check_workers(const Context& context, const ContextOptions& uncached, Findings& findings) {
  if (context.settings().settings.at("cluster.command").value.items().empty()) return;
  const Context trying(uncached);
  Findings tried;
  for (const auto& plugin : trying.plugins().plugins) {
    if (!plugin.available || plugin.sample.empty() || plugin.archs.empty()) continue;
    const auto [status, name, message] = try_compile(trying, plugin);
    finish_terminal();
    tried.push_back({status, "workers", name + ": " + message});
    if (holds(message, "no worker could be used")) break;
  }
  const bool has_worked = std::ranges::count(tried, Status::ok, &Finding::status) > 0;
  if (has_worked) cluster::end_pause(context);
  for (Finding& finding : tried) {
    if (has_worked && finding.status == Status::problem) finding.status = Status::note;
    findings.push_back(std::move(finding));
  }
}

void check_libraries(const Context& context, Findings& findings) try {
  for (const auto& [is_covered, name, message] : launcher::jit_libraries(context)) {
    findings.push_back({is_covered ? Status::ok : Status::note, name, message});
  }
} catch (const Error& error) {
  findings.push_back({Status::note, "libraries", error.what()});
}

}  // namespace

void run_doctor(const Invocation& invocation, Report& report) {
  // Toolchains are tried without the cache, because a hit would skip the compiler and the cache may
  // be damaged.
  ContextOptions uncached = invocation.context_options;
  uncached.settings["cache.mode"] = "off";
  uncached.settings["compile"] = true;
  Findings findings;
  if (uncached.project) findings.push_back({Status::ok, "project", uncached.project->file});
  ContextOptions local = uncached;
  local.settings["cluster.command"] = "";
  check_plugins(Context(local), findings);
  check_cache(invocation.context, findings);
  check_remote(invocation.context, findings);
  check_workers(invocation.context, uncached, findings);
  check_libraries(invocation.context, findings);

  std::vector<Strings> rows;
  Strings troubled;
  for (const auto& [status, subject, message] : findings) {
    const char* word = status == Status::ok ? "ok" : status == Status::note ? "note" : "problem";
    rows.push_back({word, subject, replace_all(message, "\n", "; ")});
    report.json["checks"].push_back({{"status", word}, {"subject", subject}, {"message", message}});
    if (status == Status::problem) add_unique(troubled, subject);
  }
  report.text = table(rows);
  if (!troubled.empty())
    report.error = Error(ErrorKind::check, "there is a problem with: " + join(troubled, ", "));
}

}  // namespace hawk::cli
