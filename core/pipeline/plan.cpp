#include "core/pipeline/plan.hpp"

#include <algorithm>

#include "core/pipeline/tool_runner.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"
#include "util/source_checks.hpp"

namespace hawk::inline core::inline pipeline {
namespace {

SourceFile read_source(const RequestContext& context, const Request& request,
                       const Source& source) {
  // Unrecorded, because the fast path checks the sources again, by their content.
  const SystemView system = context.system.unrecorded();
  const std::string& spelled = source.name.native();
  if (source.bytes) {
    const auto name = name_in_memory(spelled);
    check_in_memory(name, *source.bytes);
    check_encoding(name, *source.bytes);
    if (request.headers.contains(name)) {
      throw Error(ErrorKind::usage, quote(name) + " names both a source and a header");
    }
    return {name, name, "", &*source.bytes, sha256(*source.bytes)};
  }
  const auto path = absolute_path(spelled, system.cwd());
  check_source_path(spelled, system);
  const auto bytes =
      std::make_shared<const std::string>(system.read(path, limits::source_bytes, "the source"));
  const auto shown = display_path(path, context.request.project_dir);
  check_source_file(shown, *bytes);
  return {name_of(path), shown, parent_of(path), nullptr, sha256(*bytes), bytes};
}

void sort_sources(Plan& plan) {
  for (std::size_t i = 0; i < plan.sources.size(); ++i) {
    const SourceFile& source = plan.sources[i];
    if (!is_prebuilt(plan.context.request.plugins, source.name)) {
      plan.compiled.push_back(i);
      continue;
    }
    const std::string extension = std::filesystem::path(source.name).extension();
    if (const auto& known = plan.plugin.prebuilt_extensions; !contains(known, extension)) {
      throw Error(ErrorKind::input,
                  format_text("{} cannot link {}{}", plan.plugin.name, quote(source.shown),
                              known.empty() ? "" : "; it takes " + join(known, ", ")));
    }
    if (source.text().starts_with("!<thin>")) {
      throw Error(
          ErrorKind::input,
          format_text("{} is a thin archive, whose members lie beside it; name it in {}.link_flags",
                      quote(source.shown), plan.plugin.name));
    }
    plan.prebuilt[i] = {"prebuilt" + extension, std::string(source.text())};
  }
}

void plan_by_default(Plan& plan, const Strings& archs) {
  for (const auto& arch : archs) {
    if (!contains(plan.toolchain.archs, arch)) {
      throw Error(
          ErrorKind::setting,
          format_text("{}: {} cannot build {}; it has {}",
                      plan.context.settings().describe(plan.plugin.target + ".arch"),
                      plan.toolchain.version, quote(arch), join(plan.toolchain.archs, ", ")));
    }
    for (const auto source : plan.compiled)
      plan.units.push_back({source, plan.output.emit, {arch}});
  }
  plan.images = archs;
}

void plan_by_plugin(Plan& plan, const Resolved& archs) {
  Strings names, prebuilt;
  for (std::size_t i = 0; i < plan.sources.size(); ++i) {
    (plan.prebuilt.contains(i) ? prebuilt : names).push_back(name_of(plan.sources[i].name));
  }
  std::uint32_t origin = archs.from == Origin::probe ? HAWK_ARCHS_PROBED : HAWK_ARCHS_NAMED;
  if (archs.from == Origin::built_in) origin = HAWK_ARCHS_DEFAULT;

  Operation operation(plan.context, plan.plugin, &plan.toolchain);
  Call& call = operation.call;
  const hawk_request request{sizeof request,   plan.output.emit.c_str(),
                             call.lend(names), call.lend(archs.items),
                             origin,           call.lend(prebuilt)};
  call.invoke(plan.plugin.api.plan, &request);
  const auto is_stray = [&](const PlannedUnit& unit) { return unit.source >= names.size(); };
  if ((call.units.empty() && !names.empty()) || std::ranges::any_of(call.units, is_stray)) {
    throw Error(ErrorKind::toolchain,
                format_text("the plugin {} gave no usable plan", plan.plugin.name));
  }
  plan.is_linked |= call.wants_link && plan.output.can_link;
  plan.images = std::move(call.archs);
  plan.details = std::move(call.details);
  plan.units = std::move(call.units);
  for (auto& unit : plan.units) unit.source = plan.compiled[unit.source];
}

}  // namespace

std::string artifact_name(const Request& request) {
  if (request.sources.empty()) throw Error(ErrorKind::usage, "a request needs a source");
  const std::filesystem::path first = name_in_memory(request.sources.front().name);
  auto name = request.name.empty() ? first.stem().string() : request.name;
  check_artifact_name(name);
  return name;
}

std::vector<SourceFile> read_sources(const RequestContext& context, const Request& request) {
  std::vector<SourceFile> sources;
  for (const auto& source : request.sources) {
    sources.push_back(read_source(context, request, source));
  }
  return sources;
}

bool needs_link(const PluginSet& plugins, const std::vector<SourceFile>& sources) {
  return sources.size() > 1 || is_prebuilt(plugins, sources.front().name);
}

Plan make_plan(const RequestContext& context, const Request& request,
               std::vector<SourceFile> sources, const std::string& target) {
  const bool is_linked = needs_link(context.request.plugins, sources);
  const auto [plugin, toolchain, output] = choose_plugin(context, target, is_linked);
  Plan plan{context,   request, std::move(sources),           plugin,
            toolchain, output,  is_linked || output.is_linked};
  for (const auto& [name, bytes] : context.request.headers) check_in_memory(name, bytes);
  sort_sources(plan);

  const auto archs = choose_archs(context, plugin);
  if (archs.items.empty()) {
    throw Error(
        ErrorKind::setting,
        format_text("{}.arch is not set and no device is visible; name the archs with --arch, "
                    "{} or hawk.toml. {} has {}",
                    target, archs.spec->variable(), toolchain.version,
                    join(toolchain.archs, ", ")));
  }
  plan.asked_archs = archs.items;
  if (plugin.api.plan) {
    plan_by_plugin(plan, archs);
  } else {
    plan_by_default(plan, archs.items);
  }
  if (!plan.is_linked && !plugin.api.pack && plan.units.size() > 1) {
    throw Error(ErrorKind::setting, format_text("{}: {} makes {} for one arch at a time",
                                                context.settings().describe(target + ".arch"),
                                                plugin.name, quote(output.emit)));
  }
  if (!plugin.accepts_opt_level && context.settings().at("opt_level").from != Origin::built_in) {
    context.warn(
        {"opt-level-ignored", format_text("{} has no effect: {} takes no optimisation level",
                                          context.settings().describe("opt_level"), plugin.name)});
  }
  return plan;
}

}  // namespace hawk::inline core::inline pipeline
