// The key. It holds whatever a compiler is given, and nothing of where the user's folders are:
// the compiler reaches those through links with fixed names, and the record lists what it found.
#include "core/pipeline/step.hpp"

#include <algorithm>

#include "core/settings/parse.hpp"
#include "exec/watcher/protocol.h"

namespace hawk::inline core::inline pipeline {
namespace {

class KeyBuilder {
 public:
  explicit KeyBuilder(Step& step) : step_(step) { hash("format", "1"); }

  // This enters the key only.
  void hash(std::string_view tag, std::string_view value) {
    hash_.add_field(tag).add_field(value);
    if (is_for_pch) pch_hash_.add_field(tag).add_field(value);
  }
  // This enters the explanation only.
  void note(const char* what, const std::string& name, const std::string& value) {
    step_.facts.push_back({what, name, value});
  }
  void hash_list(const char* what, const std::string& name, const Strings& items) {
    hash(what, name);
    for (const auto& item : items) hash("item", item);
  }
  void add(const char* what, const std::string& name, const Strings& items) {
    hash_list(what, name, items);
    note(what, name, join(items, " "));
  }
  void add_content(const char* what, const std::string& name, const std::string& shown,
                   const Digest& digest) {
    hash(what, name);
    hash("content", digest);
    note(what, shown, short_hex(digest));
  }
  void add_to_pch_key(std::string_view text) { pch_hash_.add_field(text); }
  void finish() {
    step_.key = hash_.finish();
    step_.pch_key = pch_hash_.finish();
  }

  bool is_for_pch = true;

 private:
  Step& step_;
  Sha256 hash_, pch_hash_;
};

void add_toolchain(KeyBuilder& key, Step& step) {
  const Plan& plan = step.plan;
  key.add("toolchain", "plugin", {plan.plugin.name, plan.plugin_version});
  key.add("toolchain", "version", {plan.toolchain.version});
  for (const auto& [name, digest] : plan.toolchain.tools) {
    key.add_content("toolchain", name, name, digest);
  }
  for (const auto& [name, value] : plan.details) key.add("toolchain", name, {value});
  const auto& prefixes = plan.toolchain.roots;
  for (std::size_t i = 0; i < prefixes.size(); ++i) {
    step.roots.push_back({"toolchain" + std::to_string(i), prefixes[i], true});
  }
}

void add_settings(KeyBuilder& key, Step& step) {
  const Plan& plan = step.plan;
  bool has_flags = false;
  for (const auto& [name, setting] : plan.context.settings().all) {
    const SettingSpec& spec = *setting.spec;
    if (!is_visible(spec, plan.plugin, step.phase())) {
      // A plugin's switch can change the plan, and through that the key.
      const bool is_switch =
          spec.type == SettingType::boolean && contains(spec.plugins, plan.plugin.name);
      if (is_switch) key.note("setting", spec.name, join(setting.items, " "));
      continue;
    }
    const auto special = step.overrides.find(name);
    const auto& items = special == step.overrides.end() ? setting.items : special->second;
    has_flags |= spec.type == SettingType::flags && !items.empty();
    key.is_for_pch = spec.type != SettingType::defines && name != "name_expressions";
    if (spec.type == SettingType::defines) {
      for (const auto& define : items) {
        key.add_to_pch_key(define_name(define));
        key.add("setting", spec.name + "." + std::string(define_name(define)), {define});
      }
    } else if (name == "include_dirs") {
      key.hash(name, join(items, ":"));
    } else if (!items.empty()) {
      key.add("setting", spec.name, items);
    }
  }
  key.is_for_pch = true;
  for (const auto& [name, value] :
       plan.context.request.keyed_variables(plan.plugin, plan.context.system)) {
    key.add("environment", name, {value});
    has_flags |= holds(name, "FLAGS");
  }
  for (const auto& [name, dir] : plan.context.request.flag_dirs) step.roots.push_back({name, dir});
  if (has_flags) step.roots.push_back({"project", plan.context.request.project_dir});
}

// Macros come after the other settings, so that a miss is told by the setting's name and not the
// macro's.
void add_macros(KeyBuilder& key, Step& step) {
  const auto& settings = step.plan.context.settings();
  for (const auto& [name, setting] : settings.all) {
    const SettingSpec& spec = *setting.spec;
    if (!spec.is_macro) continue;
    key.note("setting", spec.name, settings.text(name));
    if (settings.text(name) == spec.default_value) continue;
    key.hash_list("setting", spec.name, setting.items);
    auto& defines =
        step.overrides.try_emplace("defines", settings.at("defines").items).first->second;
    defines.push_back(spec.variable() + "=" + settings.text(name));
  }
}

void finish(KeyBuilder& key, Step& step, const std::string& kind) {
  const auto& target = step.plan.plugin.target;
  key.hash_list("setting", target + ".emit", {kind});
  key.hash_list("setting", target + ".arch", step.archs());
  // People ask for outputs, and know nothing of units.
  key.note("setting", target + ".emit", step.plan.output.emit);
  key.note("setting", target + ".arch", join(step.plan.images, " "));
  add_settings(key, step);
  if (step.unit) add_macros(key, step);
  add_toolchain(key, step);
  key.finish();

  Sha256 layout;
  for (const auto& root : step.roots) {
    if (!root.is_toolchain)
      layout.add_field(display_path(root.path, step.plan.context.request.project_dir));
  }
  step.layout = layout.finish().substr(0, 8);
}

// Of several sources, the first in the plugin's own language gets the name expressions.
bool takes_name_expressions(const Plan& plan, std::size_t index) {
  const auto first = std::ranges::find_if(plan.compiled, [&](std::size_t each) {
    return contains(plan.plugin.extensions, plan.request.sources[each].name.extension().native());
  });
  return index == (first == plan.compiled.end() ? plan.compiled.front() : *first);
}

}  // namespace

Step compile_step(const Plan& plan, const PlannedUnit& unit) {
  const SourceFile& source = plan.sources[unit.source];
  Step step{plan, &unit, source.shown};
  KeyBuilder key(step);
  key.is_for_pch = false;
  key.add_content("source", source.name, source.shown, source.digest);
  key.is_for_pch = true;
  key.hash("from", source.bytes ? "memory" : "file");
  if (!source.bytes) step.roots.push_back({"source", source.dir});

  Strings& include_dirs = step.overrides["include_dirs"];
  if (!plan.context.request.headers.empty()) include_dirs.push_back(staged("memory"));
  auto digests = plan.context.request.header_digests;
  for (const auto& [name, bytes] : plan.context.request.headers) {
    const Digest& digest = digests.try_emplace(name, sha256(bytes)).first->second;
    key.add_content("header", std::string(name), std::string(name), digest);
  }
  Strings shown_dirs;
  for (const auto& dir : plan.context.settings().at("include_dirs").items) {
    step.roots.push_back({"include" + std::to_string(shown_dirs.size()), dir});
    include_dirs.push_back(staged(step.roots.back().name));
    shown_dirs.push_back(display_path(dir, plan.context.request.project_dir));
  }
  key.note("setting", "include_dirs", join(shown_dirs, " "));
  if (!takes_name_expressions(plan, unit.source)) step.overrides["name_expressions"] = {};
  finish(key, step, unit.kind);
  return step;
}

Step link_step(const Plan& plan, const std::vector<LinkInput>& units) {
  Step step{plan, nullptr, artifact_name(plan.request)};
  KeyBuilder key(step);
  for (const LinkInput& unit : units) {
    Sha256 blobs;
    for (const Blob& blob : unit.blobs) {
      blobs.add_field(blob.name).add_field(blob.bytes);
      step.objects.push_back(&blob);
      step.object_sources.push_back(unit.label);
    }
    key.add_content("source", "object", unit.label, blobs.finish());
  }
  for (const auto& [index, blob] : plan.prebuilt) {
    const SourceFile& source = plan.sources[index];
    key.add_content("source", blob.name, source.shown, source.digest);
    step.objects.push_back(&blob);
    step.object_sources.push_back(source.shown);
  }
  step.overrides = {{"include_dirs", {}}, {"defines", {}}};
  finish(key, step, plan.output.emit);
  return step;
}

// The innermost folder decides, as a project can lie under /usr and a toolchain in a project.
SystemView::PathFilter Step::is_users() const {
  return
      [this, programs = split(plan.context.system.variable("PATH"), ":")](const std::string& path) {
        std::size_t users = 0, toolchains = 0;
        const auto offer = [&](std::string_view dir, std::size_t& innermost) {
          if (dir.size() > innermost && path_below(path, dir)) innermost = dir.size();
        };
        offer(plan.context.request.project_dir, users);
        for (const Root& root : roots) offer(root.path, root.is_toolchain ? toolchains : users);
        for (const auto* dir : {"/usr", "/lib", "/lib64", "/bin", "/etc"}) offer(dir, toolchains);
        for (const auto& dir : programs) {
          if (path.size() == dir.size() || path.rfind('/') == dir.size()) offer(dir, toolchains);
        }
        return users >= toolchains;
      };
}

std::string Step::title() const {
  if (!unit) return "linking " + label;
  return label + (unit->archs.empty() ? "" : " (" + join(unit->archs, ", ") + ")");
}

std::string staged(std::string_view root_name) {
  return HAWK_STAGE "/" + std::string(root_name);
}

}  // namespace hawk::inline core::inline pipeline
