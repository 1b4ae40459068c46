#include "build/plan.hpp"

#include <algorithm>

#include "util/limits.hpp"

namespace hawk {
namespace {

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
}

// Text from memory becomes a file in the work folder, and must stay inside it.
void check_in_memory(const std::string& name, const std::string& bytes) {
  const auto parts = split(name, "/");
  if (name.empty() || join(parts, "/") != name || contains(parts, "..") || contains(parts, ".") ||
      has_control(name)) {
    throw Error(ErrorKind::usage, quote(name) +
                                      " cannot name a source or header in memory; use a " +
                                      "relative name such as 'lib/tile.h', without '.' or '..'");
  }
  if (bytes.size() > limits::source_bytes) {
    throw Error(ErrorKind::input, quote(name) + " is larger than the limit of " +
                                      std::to_string(limits::source_bytes >> 20) + " MiB");
  }
}

void check_encoding(const std::string& shown, std::string_view bytes) {
  const bool has_mark = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (has_mark || bytes.substr(0, 2).find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::input,
                quote(shown) + " is UTF-16 or not text, which no compiler reads; save it as UTF-8");
  }
}

std::string missing_source(const std::string& path, const std::string& spelled) {
  const auto meant = nearest(name_of(path), list_folder(parent_of(path)));
  const bool is_near = !meant.empty() && edit_distance(lower(meant), lower(name_of(path))) <= 2;
  return "the source " + quote(spelled) + " does not exist; " +
         (is_near ? "did you mean " + quote(meant) + "?"
                  : "check its path (looked in " + quote(parent_of(path)) + ")");
}

SourceFile read_source(const Session& session, const Request& request, const Source& source) {
  const std::string& spelled = source.name.native();
  if (source.bytes) {
    check_in_memory(spelled, *source.bytes);
    check_encoding(spelled, *source.bytes);
    if (request.headers.contains(spelled)) {
      throw Error(ErrorKind::usage, quote(spelled) + " names both a source and a header");
    }
    return {spelled, spelled, "", &*source.bytes, sha256(*source.bytes)};
  }
  const auto path = absolute_path(spelled, session.environment.cwd);
  if (has_control(name_of(path)) || spelled.find('\0') != std::string::npos) {
    throw Error(ErrorKind::input, "the name of " + quote(spelled) + " holds a control character");
  }
  if (!status_of(path) && errno == ENOENT) {
    throw Error(ErrorKind::input,
                missing_source(path, display_path(path, session.environment.cwd)));
  }
  const auto bytes =
      std::make_shared<const std::string>(read_file(path, limits::source_bytes, "the source"));
  const auto shown = display_path(path, session.project_dir);
  check_encoding(shown, *bytes);
  if (is_shared_library(name_of(path)) && bytes->starts_with("\177ELF")) {
    throw Error(ErrorKind::input, quote(shown) +
                                      " is a shared library, which stays a file of its " +
                                      "own; name it in the plugin's link_flags");
  }
  return {name_of(path), shown, parent_of(path), nullptr, sha256(*bytes), bytes};
}

void sort_sources(Plan& plan) {
  for (std::size_t i = 0; i < plan.sources.size(); ++i) {
    const SourceFile& source = plan.sources[i];
    if (!is_prebuilt(plan.setup.plugins, source.name)) {
      plan.compiled.push_back(i);
      continue;
    }
    const std::string extension = std::filesystem::path(source.name).extension();
    if (const auto& known = plan.plugin.prebuilt_extensions; !contains(known, extension)) {
      throw Error(ErrorKind::input, plan.plugin.name + " cannot link " + quote(source.shown) +
                                        (known.empty() ? "" : "; it takes " + join(known, ", ")));
    }
    if (source.text().starts_with("!<thin>")) {
      throw Error(ErrorKind::input,
                  quote(source.shown) +
                      " is a thin archive, whose members lie beside it; name it in " +
                      plan.plugin.name + ".link_flags");
    }
    plan.prebuilt[i] = {"prebuilt" + extension, std::string(source.text())};
  }
}

void plan_by_default(Plan& plan, const Strings& archs) {
  for (const auto& arch : archs) {
    if (!contains(plan.toolchain.archs, arch)) {
      throw Error(ErrorKind::setting, plan.setup.settings.describe(plan.plugin.target + ".arch") +
                                          ": " + plan.toolchain.version + " cannot build " +
                                          quote(arch) + "; it has " +
                                          join(plan.toolchain.archs, ", "));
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

  Call call(plan.setup, plan.plugin, &plan.toolchain);
  const hawk_request request{sizeof request,   plan.output.emit.c_str(),
                             call.lend(names), call.lend(archs.items),
                             origin,           call.lend(prebuilt)};
  call.invoke(plan.plugin.api.plan, &request);
  const auto is_stray = [&](const PlannedUnit& unit) { return unit.source >= names.size(); };
  if ((call.units.empty() && !names.empty()) || std::ranges::any_of(call.units, is_stray)) {
    throw Error(ErrorKind::toolchain, "the plugin " + plan.plugin.name + " gave no usable plan");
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
  auto name = request.name.empty() ? request.sources.front().name.stem().string() : request.name;
  if (name.find('/') != std::string::npos || has_control(name) ||
      name.size() > limits::name_bytes) {
    throw Error(ErrorKind::usage, quote(name) + " cannot name an artifact, whose name becomes a " +
                                      "file's: use no '/' and at most 200 bytes");
  }
  return name;
}

std::vector<SourceFile> read_sources(const Session& session, const Request& request) {
  for (const auto& [name, bytes] : request.headers) check_in_memory(name, bytes);
  std::vector<SourceFile> sources;
  for (const auto& source : request.sources) {
    sources.push_back(read_source(session, request, source));
  }
  return sources;
}

bool needs_link(const Setup& setup, const std::vector<SourceFile>& sources) {
  return sources.size() > 1 || is_prebuilt(setup.plugins, sources.front().name);
}

Plan make_plan(const Setup& setup, const Request& request, std::vector<SourceFile> sources,
               const std::string& target) {
  const bool is_linked = needs_link(setup, sources);
  const auto [plugin, toolchain, output] = choose_plugin(setup, target, is_linked);
  Plan plan{setup,     request, std::move(sources),           plugin,
            toolchain, output,  is_linked || output.is_linked};
  sort_sources(plan);

  const auto archs = choose_archs(setup, plugin);
  if (archs.items.empty()) {
    throw Error(ErrorKind::setting,
                target + ".arch is not set and no device is visible; name the archs with --arch, " +
                    archs.row->variable() + " or hawk.toml. " + toolchain.version + " has " +
                    join(toolchain.archs, ", "));
  }
  plan.asked_archs = archs.items;
  if (plugin.api.plan) {
    plan_by_plugin(plan, archs);
  } else {
    plan_by_default(plan, archs.items);
  }
  if (!plan.is_linked && !plugin.api.pack && plan.units.size() > 1) {
    throw Error(ErrorKind::setting, setup.settings.describe(target + ".arch") + ": " + plugin.name +
                                        " makes " + quote(output.emit) + " for one arch at a time");
  }
  if (!plugin.accepts_opt_level && setup.settings.at("opt_level").from != Origin::built_in) {
    setup.warn({"opt-level-ignored", setup.settings.describe("opt_level") + " has no effect: " +
                                         plugin.name + " takes no optimisation level"});
  }
  return plan;
}

}  // namespace hawk
