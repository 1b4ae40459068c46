// The facts' words and order are in users' bundles, and must not change.
#include "modules/bundle/provenance.hpp"

#include "util/fields.hpp"
#include "util/file_kinds.hpp"

namespace hawk::bundle {
namespace {

constexpr std::array provenance_lists = {&Provenance::facts, &Provenance::archs,
                                         &Provenance::inputs};

// Here a link is listed as an input of this kind, whose digest is its text.
constexpr auto link_kind = static_cast<AccessKind>('k');
constexpr std::string_view link_state = "link:";

// It tells a portable kernel from one of hawk 0.1, in which `tf32` meant the same set or unset.
constexpr std::string_view kernel_language = "kernel language 2";

std::string digest_of_facts(const Strings& facts) {
  Sha256 digest;
  for (const auto& fact : facts) digest.add_field(fact);
  return hex(digest.finish());
}

// A plugin's switches change the plan, and its other settings without effect find the toolchain.
bool shapes_binary(const SettingSpec& spec, const ResolvedRequest& resolved,
                   const std::string& target) {
  const auto is_its_own = [&](const Plugin* plugin) {
    return contains(spec.plugins, plugin->name);
  };
  if (spec.plugins.empty()) return spec.effect != Effect::none || spec.is_macro;
  return (spec.effect != Effect::none || spec.type == SettingType::boolean) &&
         std::ranges::any_of(resolved.plugins.of_target(target), is_its_own);
}

void add_settings(Strings& facts, const ResolvedRequest& resolved, const std::string& target) {
  for (const auto& [name, setting] : resolved.settings.all) {
    const SettingSpec& spec = *setting.spec;
    if (!shapes_binary(spec, resolved, target) || setting.items == Strings{spec.default_value})
      continue;
    for (const auto& item : setting.items) {
      if (name != "include_dirs") {
        facts.push_back(spec.name + " " + item);
      } else if (const auto version = resolved.versions.find(item);
                 version != resolved.versions.end()) {
        facts.push_back("an include folder of version " + version->second);
      } else {
        facts.emplace_back("an include folder");
      }
    }
  }
}

// The emit that the settings name, else the best plugin's default. It needs no toolchain.
std::string wanted_emit(const ResolvedRequest& request, const std::string& target,
                        bool needs_link) {
  const auto& emit = request.settings.text(target + ".emit");
  const Output* output = find_output(preferred_plugin(request, target), emit, needs_link);
  return output ? output->emit : emit;
}

std::string state_text(AccessKind kind, const Digest& digest) {
  if (kind == link_kind) return std::string(link_state) + hex(digest);
  if (uses_content(kind)) return (kind == AccessKind::listed ? "names:" : "") + hex(digest);
  if (kind == AccessKind::absent) return "absent";
  return kind == AccessKind::folder ? "folder" : "file";
}

// The reverse of state_text. A state that cannot be read matches no file.
Input input_in_state(std::string_view state) {
  if (state == "absent") return {AccessKind::absent};
  if (state == "folder" || state == "file")
    return {state == "file" ? AccessKind::file : AccessKind::folder};
  constexpr std::string_view listed = "names:";
  const bool is_listed = state.starts_with(listed);
  const auto digest = from_hex(state.substr(is_listed ? listed.size() : 0));
  return {.kind = is_listed ? AccessKind::listed : AccessKind::read,
          .digest = digest.empty() ? "?" : digest};
}

// Adds the absolute paths, as in -L/opt/lib.
void add_paths(Strings& paths, const Strings& words) {
  for (const auto& word : words) {
    if (holds(word, "/")) paths.push_back(absolute_path(word.substr(word.find('/')), "/"));
  }
}

Strings paths_in_flags(const ResolvedSettings& settings) {
  Strings paths;
  for (const auto& [name, setting] : settings.all) {
    if (setting.spec->type == SettingType::flags) add_paths(paths, setting.items);
  }
  return paths;
}

// The user's folders in variables such as CPATH.
Strings paths_in_variables(const Step& step) {
  const RequestContext& context = step.plan.context;
  Strings paths;
  for (const auto& [name, value] :
       context.request.keyed_variables(step.plan.plugin, context.system)) {
    add_paths(paths, split(value, ": "));
  }
  std::erase_if(paths, std::not_fn(step.is_users()));
  return paths;
}

// With debug information, a compiler reads the user's folders by their real paths, which pins them.
// A bundle answers wherever those folders are, so it lists such inputs by their folders too.
std::vector<Input> with_pinned_by_folder(const Record& record, const Roots& roots) {
  auto seen = record.inputs;
  for (const auto& [root, path, text] : record.links) {
    if (!text.empty()) seen.push_back({link_kind, root, path, text});
  }
  auto inputs = seen;
  for (const Input& input : seen) {
    if (!input.root.empty()) continue;
    const auto count = inputs.size();
    for (const Root& root : roots) {
      const auto rest = path_below(input.path, root.path);
      if (!rest || root.is_toolchain || !record.pins.contains(root.name)) continue;
      // The project's folder is the last, and usually holds the others.
      if (root.name == "project" && inputs.size() > count) continue;
      inputs.push_back({input.kind, root.name, std::string(*rest), input.digest});
    }
  }
  return inputs;
}

std::string line_of(const Input& input) {
  const auto place = input.root.empty() ? input.path : input.root + "/" + input.path;
  return state_text(input.kind, input.digest) + " " + place;
}

// A bundle is asked before any plugin has read the flags, so it knows the request as it was given.
const ResolvedRequest& as_given(const Plan& plan) {
  const ResolvedRequest& request = plan.context.request;
  return request.as_given ? *request.as_given : request;
}

// Lists a file that a flag leads to by the project's folder or its whole path.
void place_by_path(Input& input, const std::string& path, const Plan& plan) {
  const auto in_project = path_below(path, plan.context.request.project_dir);
  input.root = in_project ? "project" : "";
  input.path = in_project.value_or(path);
}

bool is_from_flag(const Root& root, const Plan& plan) {
  return root.name.starts_with("flag") ||
         (root.name.starts_with("include") &&
          !contains(as_given(plan).settings.at("include_dirs").items, root.path));
}

void add_flag_files(std::set<std::string>& lines, const Plan& plan) {
  InputChecker files(plan.context.cache(), plan.context.system);
  for (const auto& path : plan.context.request.flag_files) {
    Input input;
    place_by_path(input, path, plan);
    lines.insert(line_of({AccessKind::read, input.root, input.path, files.digest(path)}));
  }
}

void add_inputs(std::set<std::string>& lines, const Step& step, const Record& record) {
  const auto& versions = step.plan.context.request.versions;
  const auto is_users = step.is_users();
  auto named = paths_in_flags(as_given(step.plan).settings);
  std::ranges::move(paths_in_variables(step), std::back_inserter(named));
  const auto is_named = [&](const std::string& path) {
    return std::ranges::any_of(named,
                               [&](const auto& dir) { return path_below(path, dir).has_value(); });
  };
  for (Input input : with_pinned_by_folder(record, step.roots)) {
    const Root* root = find_root(step.roots, input.root);
    // One that was reached by its absolute path, as through a flag or CPATH.
    const bool is_absolute =
        !root &&
        (input.kind == AccessKind::read ? is_users(input.path)
                                        : input.kind == AccessKind::absent && is_named(input.path));
    if (!is_absolute && (!root || root->is_toolchain)) continue;
    const auto path = locate(input, step.roots);
    const auto holds_it = [&](const auto& each) { return stays_in(path, each.first); };
    if (std::ranges::any_of(versions, holds_it)) continue;
    if (root && is_from_flag(*root, step.plan)) {
      place_by_path(input, path, step.plan);
    } else if (input.root == "source") {
      // The source is among the facts, and may come from memory next time.
      if (input.path.empty() || input.path == step.source()->name) continue;
      input.root += std::to_string(step.unit->source);
    }
    lines.insert(line_of(input));
  }
}

// The root of the file system has no name.
std::map<std::string, std::string, std::less<>> folders_by_name(
    const ResolvedRequest& resolved, const std::vector<SourceFile>& sources) {
  std::map<std::string, std::string, std::less<>> folders = {{"", "/"},
                                                             {"project", resolved.project_dir}};
  const auto& include_dirs = resolved.settings.at("include_dirs").items;
  for (std::size_t i = 0; i < include_dirs.size(); ++i) {
    folders["include" + std::to_string(i)] = include_dirs[i];
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].bytes) folders["source" + std::to_string(i)] = sources[i].dir;
  }
  return folders;
}

}  // namespace

std::string encode(const Provenance& provenance) {
  FieldWriter out;
  out.text(0, provenance.digest);
  for (std::size_t i = 0; i < provenance_lists.size(); ++i) {
    for (const auto& item : provenance.*provenance_lists.at(i)) out.text(i + 1, item);
  }
  return out.take();
}

Provenance decode_provenance(std::string_view bytes) {
  Provenance provenance;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 0) {
      provenance.digest = field.text();
    } else if (field.tag() <= provenance_lists.size()) {
      (provenance.*provenance_lists.at(field.tag() - 1)).emplace_back(field.text());
    }
  }
  return provenance;
}

Provenance describe_request(const ResolvedRequest& resolved, const Request& request,
                            const std::vector<SourceFile>& sources, const std::string& target) {
  Strings facts = {"target " + target,
                   "emit " + wanted_emit(resolved, target, needs_link(resolved.plugins, sources))};
  for (const SourceFile& source : sources) {
    facts.push_back("source " + source.name + " " + hex(source.digest));
  }
  // Not those that modules supply, which change with hawk's version.
  for (const auto& [name, bytes] : request.headers) {
    facts.push_back("header " + name + " " + hex(sha256(bytes)));
  }
  add_settings(facts, resolved, target);
  if (resolved.headers.contains("hawk/kernel.hpp")) facts.emplace_back(kernel_language);
  return {digest_of_facts(facts), std::move(facts), {}, {}};
}

std::string released_digest(Provenance provenance) {
  std::erase(provenance.facts, kernel_language);
  std::erase(provenance.facts, "defines HAWK_DOT_PRECISION=tf32");
  return digest_of_facts(provenance.facts);
}

std::optional<Provenance> provenance_of(const Job& job) {
  const Plan& plan = job.plan;
  std::set<std::string> inputs;
  for (const StepAction* action : job.actions()) {
    if (!action->record || action->is_uncacheable) return std::nullopt;
    add_inputs(inputs, action->step, *action->record);
  }
  add_flag_files(inputs, plan);
  auto provenance =
      describe_request(as_given(plan), plan.request, plan.sources, plan.plugin.target);
  provenance.archs = plan.asked_archs;
  provenance.inputs.assign(inputs.begin(), inputs.end());
  return provenance;
}

std::string changed_input(const Strings& inputs, const TargetRequest& wanted) {
  const ResolvedRequest& resolved = wanted.context.request;
  const auto folders = folders_by_name(resolved, wanted.sources);
  InputChecker files(wanted.context.cache(), wanted.context.system.with_users_paths());
  for (const std::string_view line : inputs) {
    const auto state = line.substr(0, line.find(' ')), place = line.substr(line.find(' ') + 1);
    const auto name = place.substr(0, place.find('/')), rest = place.substr(place.find('/') + 1);
    const auto folder = folders.find(name);
    if (folder == folders.end()) {
      if (state == "absent") continue;
      return std::string(rest);
    }
    Strings paths = {absolute_path(rest, folder->second)};
    // The binary may look for a shared library in the very same place.
    // A header has been removed, and not left unshipped, if its folder is still there.
    const bool is_needed =
        name.empty() && (is_shared_library(name_of(rest)) ||
                         (is_named_as_code(rest) && files.exists(parent_of(paths.front()))));
    if (!is_needed && !files.exists(name.empty() ? paths.front() : folder->second)) {
      paths.clear();
      // It was not shipped, but the compiler would take a namesake in another folder.
      for (const auto& other : resolved.settings.at("include_dirs").items) {
        const auto path = absolute_path(rest, other);
        if (!name.empty() && state.size() == 64 && files.exists(path)) paths.push_back(path);
      }
    }
    for (const auto& path : paths) {
      if (state.starts_with(link_state)) {
        if (state_text(link_kind, files.system.link_text(path)) != state) return path;
        continue;
      }
      if (!files.matches(input_in_state(state), path)) return path;
      if (!wanted.inputs || state == "folder") continue;
      (state == "absent" ? wanted.inputs->missing : wanted.inputs->files).insert(path);
    }
  }
  return {};
}

}  // namespace hawk::bundle
