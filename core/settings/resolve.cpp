#include "core/settings/resolve.hpp"

#include <algorithm>
#include <ranges>

#include "core/settings/parse.hpp"
#include "util/format.hpp"
#include "util/quantities.hpp"

namespace hawk::inline core::inline settings {
namespace {

std::string describe(std::string_view name, std::string_view where) {
  return std::string(name) + (where.empty() ? "" : " (" + std::string(where) + ")");
}

// Defines are merged by name and sorted. The stronger include folder comes first and the stronger
// flag last, because that is the one that a compiler heeds.
void add_up(SettingType type, Strings& weaker, const Strings& stronger) {
  if (type == SettingType::flags) {
    weaker.insert(weaker.end(), stronger.begin(), stronger.end());
    return;
  }
  Strings merged;
  if (type != SettingType::defines) {
    for (const auto& path : stronger) add_unique(merged, path);
    for (const auto& path : weaker) add_unique(merged, path);
  } else {
    std::map<std::string_view, std::string_view> by_name;
    for (const auto& define : weaker) by_name[define_name(define)] = define;
    for (const auto& define : stronger) by_name[define_name(define)] = define;
    for (const auto& [name, define] : by_name) merged.emplace_back(define);
  }
  weaker = std::move(merged);
}

class Resolver {
 public:
  Resolver(const SettingsTable& table, const SystemView& system, std::vector<Warning>* warnings)
      : table_(table), system_(system), warnings_(warnings) {
    for (const auto& [name, spec] : table) {
      settings_.all[name] = {&spec,
                             spec.default_value.empty() ? Strings{} : Strings{spec.default_value}};
    }
  }

  // Layers come weakest first.
  void assign(const std::string& name, const Value& value, Origin from, const std::string& where,
              std::string_view base) {
    const auto found = settings_.all.find(name);
    if (found == settings_.all.end()) {
      if (warnings_) report_unknown(name, from, where);
      return;
    }
    Resolved& setting = found->second;
    Strings items;
    try {
      items = parse_value(*setting.spec, expand_home(*setting.spec, value), base);
    } catch (const Error& error) {
      throw Error(ErrorKind::setting, describe(name, where) + ": " + error.what());
    }
    if (items.empty()) return;
    if (setting.spec->adds_up()) {
      add_up(setting.spec->type, setting.items, items);
    } else {
      setting.items = std::move(items);
    }
    setting.from = from;
    setting.where = where;
  }

  void assign_all(const Settings& settings, Origin from) {
    for (const auto& [name, value] : settings) {
      assign(full_name(name), value, from, "", system_.cwd());
    }
  }

  void assign_environment() {
    for (const auto& each : system_.hawk_variables()) {
      const std::string variable(each.first), text(each.second);
      if (text.empty()) continue;
      Strings known;
      for (const auto& [name, spec] : table_) {
        known.push_back(spec.variable());
        if (known.back() == variable) assign(name, text, Origin::env, variable, system_.cwd());
      }
      // Other programs may use the prefix too, so only a near miss is an error.
      if (!warnings_ || contains(known, variable)) continue;
      if (const auto meant = nearest(variable, known); edit_distance(variable, meant) <= 2) {
        throw Error(ErrorKind::setting,
                    format_text("unknown variable {}; did you mean {}?", variable, meant));
      }
    }
  }

  ResolvedSettings finish() { return std::move(settings_); }

 private:
  // A keyword argument cannot hold a dot, so cache_dir stands for cache.dir.
  std::string full_name(const std::string& name) const {
    for (auto at = name.find('_'); at != name.npos && !table_.contains(name);
         at = name.find('_', at + 1)) {
      auto dotted = std::string(name).replace(at, 1, ".");
      if (table_.contains(dotted)) return dotted;
    }
    return name;
  }

  // No shell sees a project file, or the text after an equals sign.
  Value expand_home(const SettingSpec& spec, const Value& value) const {
    using enum SettingType;
    if (spec.type != path && spec.type != paths && spec.type != versioned_paths &&
        spec.type != program)
      return value;
    Strings items = value.items();
    for (auto& item : items) {
      const auto home = item.starts_with("~/") ? system_.variable("HOME") : "";
      if (!home.empty()) item.replace(0, 1, home);
    }
    return value.is_list() ? Value(items) : Value(items.front());
  }

  void report_unknown(const std::string& name, Origin from, const std::string& where) const {
    const auto group = name.substr(0, name.find('.'));
    Strings names;
    bool group_is_near = group == name;
    for (const auto& [known, spec] : table_) {
      names.push_back(known);
      group_is_near |= edit_distance(lower(group), known.substr(0, known.find('.'))) <= 1;
    }
    if (from == Origin::project && !group_is_near) {
      warnings_->push_back(
          {"unknown-table", format_text("{} is ignored: no plugin or target {} is installed",
                                        describe(name, where), quote(group))});
      return;
    }
    // A key in the wrong table is as likely as a misspelt one.
    const auto key_of = [](std::string_view full) { return full.substr(full.find('.') + 1); };
    auto meant = nearest(name, names);
    if (edit_distance(name, meant) > 2) {
      const auto same_key = std::ranges::find(names, key_of(name), key_of);
      if (same_key != names.end()) meant = *same_key;
    }
    throw Error(ErrorKind::setting, format_text("unknown setting {}; did you mean {}?",
                                                describe(quote(name), where), quote(meant)));
  }

  const SettingsTable& table_;
  const SystemView& system_;
  std::vector<Warning>* warnings_;
  ResolvedSettings settings_;
};

}  // namespace

std::string project_folder(const ContextOptions& context, const std::string& cwd) {
  const auto& project = context.project;
  return project ? parent_of(absolute_path(project->file.native(), cwd)) : cwd;
}

ResolvedSettings resolve(const SettingsTable& table, const Layers& layers,
                         std::vector<Warning>* warnings) {
  Resolver resolver(table, layers.system, warnings);
  const auto& project = layers.context.project;
  const auto project_dir = project_folder(layers.context, layers.system.cwd());
  const auto assign_lines = [&](const std::vector<ProjectSetting>& lines) {
    for (const auto& line : lines) {
      resolver.assign(line.name, line.value, Origin::project, line.where, project_dir);
    }
  };
  if (project) assign_lines(project->settings);
  assign_lines(layers.request.project_settings);
  if (layers.context.use_environment) resolver.assign_environment();
  for (const auto& scope : thread_scopes()) resolver.assign_all(*scope, Origin::scope);
  resolver.assign_all(layers.context.settings, Origin::call);
  resolver.assign_all(layers.request.settings, Origin::call);
  return resolver.finish();
}

const std::string& ResolvedSettings::text(std::string_view name) const {
  static const std::string none;
  const auto& items = at(name).items;
  return items.empty() ? none : items.front();
}

std::uint64_t ResolvedSettings::integer(std::string_view name) const {
  return std::strtoull(text(name).c_str(), nullptr, 10);
}

std::uint64_t ResolvedSettings::bytes(std::string_view name) const {
  return parse_size(text(name)).value_or(0);
}

std::chrono::steady_clock::duration ResolvedSettings::duration(std::string_view name) const {
  return std::chrono::duration_cast<std::chrono::steady_clock::duration>(
      std::chrono::duration<double>(parse_seconds(text(name)).value_or(0)));
}

std::string ResolvedSettings::describe(std::string_view name) const {
  const auto found = all.find(name);
  return core::describe(name, found == all.end() ? "" : found->second.where);
}

}  // namespace hawk::inline core::inline settings

namespace hawk {

std::string Value::text() const {
  return join(items_, " ");
}

}  // namespace hawk
