#include "core/pipeline/choose.hpp"

#include <algorithm>

#include "core/pipeline/tool_runner.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"

namespace hawk::inline core::inline pipeline {
namespace {

const Plugin& plugin_for_extension(const PluginSet& plugins, const Source& source) {
  const Plugin* best = nullptr;
  for (const auto& plugin : plugins.plugins) {
    if (!contains(plugin.extensions, source.name.extension().native())) continue;
    if (!best || plugin.api.priority > best->api.priority) best = &plugin;
  }
  if (!best && is_shared_library(source.name.filename().native())) {
    throw Error(ErrorKind::usage,
                format_text("{} is no source; name a shared library in the plugin's link_flags",
                            quote(source.name.native())));
  }
  if (!best) {
    throw Error(
        ErrorKind::usage,
        format_text("the extension of {} names no target; give one of {} as its target (--target)",
                    quote(source.name.native()), join(plugins.targets(), ", ")));
  }
  return *best;
}

// Prebuilt sources decide only if they are alone, and one target takes them all.
std::string target_for_prebuilt(const PluginSet& plugins, const std::vector<Source>& sources) {
  Strings targets;
  for (const auto& plugin : plugins.plugins) {
    const auto takes = [&](const Source& source) {
      return contains(plugin.prebuilt_extensions, source.name.extension().native());
    };
    if (std::ranges::all_of(sources, takes)) add_unique(targets, plugin.target);
  }
  return targets.size() == 1 ? targets.front() : plugin_for_extension(plugins, sources[0]).target;
}

Toolchain identify(const RequestContext& context, const Plugin& plugin) {
  Operation operation(context, plugin);
  Call& call = operation.call;
  call.invoke(plugin.api.find_toolchain);
  if (!call.found_toolchain) throw Error(ErrorKind::toolchain, "the plugin found no toolchain");
  Toolchain toolchain = std::move(*call.found_toolchain);

  auto& programs = toolchain.programs = operation.tools.programs();
  InputChecker& files = operation.tools.checker();
  for (const auto& file : toolchain.files) {
    if (!programs.contains(file)) programs[file] = files.digest(file);
    if (programs[file].empty()) throw Error(ErrorKind::toolchain, "cannot read " + quote(file));
  }
  for (const auto& [path, digest] : programs) toolchain.tools.emplace_back(name_of(path), digest);
  std::ranges::sort(toolchain.tools);
  toolchain.tools.erase(std::ranges::unique(toolchain.tools).begin(), toolchain.tools.end());
  return toolchain;
}

std::string what_it_emits(const Plugin& plugin, bool needs_link) {
  Strings emits;
  for (const auto& output : plugin.outputs) {
    if (output.can_link || !needs_link) emits.push_back(output.emit);
  }
  return format_text("{} emits {}{}", plugin.name, emits.empty() ? "nothing" : join(emits, ", "),
                     needs_link ? " from several sources" : "");
}

// The plugins that the settings leave open, best first.
std::vector<const Plugin*> candidates(const ResolvedRequest& request, std::string_view target) {
  auto plugins = request.plugins.of_target(target);
  const auto& named = request.settings.text(std::string(target) + ".plugin");
  std::erase_if(plugins, [&](const Plugin* each) { return !named.empty() && each->name != named; });
  return plugins;
}

}  // namespace

const Output* find_output(const Plugin& plugin, const std::string& emit, bool needs_link) {
  for (const auto fits : {&Output::is_linked, &Output::can_link}) {
    for (const Output& output : plugin.outputs) {
      if ((emit.empty() || output.emit == emit) && (output.*fits || !needs_link)) return &output;
    }
  }
  return nullptr;
}

bool is_prebuilt(const PluginSet& plugins, const std::filesystem::path& source) {
  const auto is_among = [&](Strings Plugin::* extensions) {
    return std::ranges::any_of(plugins.plugins, [&](const Plugin& plugin) {
      return contains(plugin.*extensions, source.extension().native());
    });
  };
  return !is_among(&Plugin::extensions) && is_among(&Plugin::prebuilt_extensions);
}

Strings choose_targets(const PluginSet& plugins, const Request& request) {
  Strings targets;
  for (const auto& name : request.targets) {
    add_unique(targets, plugins.of_target(lower(trim(name))).front()->target);
  }
  if (!targets.empty()) return targets;
  for (const auto& source : request.sources) {
    if (is_prebuilt(plugins, source.name)) continue;
    add_unique(targets, plugin_for_extension(plugins, source).target);
  }
  if (targets.empty() && !request.sources.empty()) {
    return {target_for_prebuilt(plugins, request.sources)};
  }
  // A device's compiler takes plain host sources too.
  if (targets.size() > 1) std::erase(targets, "host");
  if (targets.size() > 1) {
    throw Error(ErrorKind::usage,
                format_text("sources for {} cannot be linked into one; build them apart",
                            join(targets, " and ")));
  }
  return targets;
}

const Toolchain& find_toolchain(const RequestContext& context, const Plugin& plugin) {
  const auto& settings = context.settings();
  Sha256 id;
  id.add_field(plugin.file).add_field(join(settings.at("pass_env").items, "\n"));
  for (const auto& spec : plugin.specs) id.add_field(join(settings.at(spec.name).items, "\n"));
  const auto key = id.finish();
  auto& known = context.toolchains;
  if (!known.contains(key)) {
    const Span span(context.diagnostics, "find the toolchain of " + plugin.name);
    Evidence evidence;
    try {
      auto toolchain = identify(context.with(context.system.recording_to(&evidence)), plugin);
      known.try_emplace(key, std::move(toolchain), std::move(evidence));
    } catch (const Error&) {
      context.system.note_all(evidence);  // Another plugin may be chosen because of this.
      throw;
    }
  }
  context.system.note_all(known.at(key).second);
  return known.at(key).first;
}

Choice choose_plugin(const RequestContext& context, const std::string& target, bool needs_link) {
  const auto& settings = context.settings();
  const auto plugins = candidates(context.request, target);
  const auto& emit = settings.text(target + ".emit");
  Strings unfit, unavailable;
  std::string log;
  std::optional<Choice> last_resort;
  for (const Plugin* plugin : plugins) {
    const Output* output = find_output(*plugin, emit, needs_link);
    if (!output) {
      unfit.push_back(what_it_emits(*plugin, needs_link));
      continue;
    }
    try {
      const Choice choice{*plugin, find_toolchain(context, *plugin), *output};
      if (!choice.toolchain.is_last_resort) return choice;
      if (!last_resort) last_resort.emplace(choice);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::toolchain) throw;
      unavailable.push_back(format_text("{} is unavailable: {}", plugin->name, error.what()));
      log += error.log();
      // Whoever names a compiler does not want another in its place.
      const auto path = settings.all.find(plugin->name + ".path");
      if (path == settings.all.end() || path->second.items.empty()) continue;
      last_resort.reset();
      break;
    }
  }
  if (last_resort) return *last_resort;
  if (!unavailable.empty()) throw Error(ErrorKind::toolchain, join(unavailable, "\n"), log);
  throw Error(ErrorKind::setting,
              format_text("{}: cannot make {}; {}", settings.describe(target + ".emit"),
                          emit.empty() ? "a linked output" : quote(emit), join(unfit, "; ")));
}

const Plugin& preferred_plugin(const ResolvedRequest& request, std::string_view target) {
  return *candidates(request, target).front();
}

Strings probe_devices(const RequestContext& context, const Plugin& plugin) {
  Operation operation(context, plugin);
  if (plugin.api.probe) operation.call.invoke(plugin.api.probe);
  return operation.call.archs;
}

Resolved choose_archs(const RequestContext& context, const Plugin& plugin) {
  const auto name = plugin.target + ".arch";
  Resolved archs = context.settings().at(name);
  if (archs.from == Origin::built_in) {
    if (auto devices = probe_devices(context, plugin); !devices.empty()) {
      return {archs.spec, std::move(devices), Origin::probe};
    }
    if (archs.items.empty()) return archs;
  }
  const auto text = join(archs.items, ";");
  if (plugin.api.parse_archs) {
    Operation operation(context, plugin);
    operation.call.invoke(plugin.api.parse_archs, text.c_str());
    archs.items = std::move(operation.call.archs);
  } else {
    archs.items = split(text, ",; \t\r\n");
    std::ranges::sort(archs.items);
    archs.items.erase(std::ranges::unique(archs.items).begin(), archs.items.end());
  }
  if (archs.items.empty() || archs.items.size() > limits::archs) {
    throw Error(ErrorKind::setting,
                format_text("{}: {} archs are named; give from 1 to {}",
                            context.settings().describe(name), archs.items.size(), limits::archs));
  }
  return archs;
}

}  // namespace hawk::inline core::inline pipeline
