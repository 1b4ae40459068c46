#include "modules/launcher/run_inputs.hpp"

#include "modules/launcher/conditions.hpp"
#include "modules/launcher/movable.hpp"
#include "util/file_kinds.hpp"
#include "util/limits.hpp"

namespace hawk::launcher {
namespace {

constexpr std::array search_variables{"PATH", "LD_LIBRARY_PATH"};

bool is_in_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_';
}

// Adds the words that follow a dollar sign, and with `takes_capitals` those in capitals, since
// each language has its own way to read a variable.
void add_variable_names(std::string_view text, bool takes_capitals, std::set<std::string>& names) {
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_in_name)) != text.end();) {
    const std::string_view before(text.begin(), at);
    const std::string_view word(at, std::find_if_not(at, text.end(), is_in_name));
    at += static_cast<std::ptrdiff_t>(word.size());
    const bool is_capitals =
        std::ranges::none_of(word, [](unsigned char c) { return std::islower(c); });
    const bool is_name =
        before.ends_with('$') || before.ends_with("${") || (takes_capitals && is_capitals);
    if (is_name && !std::isdigit(static_cast<unsigned char>(word.front()))) names.emplace(word);
  }
}

// What a script does with a variable cannot be watched, so each one that it names counts. nvcc
// hands its arguments to a shell. Returns whether there was a script.
bool add_named_variables(const WrappedCommand& command, const FileAccesses& seen, Record& record) {
  std::set<std::string> names;
  for (const auto& word : command.reading.argv) add_variable_names(word, false, names);
  bool has_script = false;
  for (const auto& [path, access] : seen.paths) {
    if (!uses_content(access.kind) || is_named_as_code(path)) continue;
    if (!read_start(path).starts_with("#!")) continue;
    has_script = true;
    add_variable_names(read_file(path, limits::source_bytes, "the script"), true, names);
  }
  // The inputs stand for the two search paths, and the rest differ between equal runs.
  for (const auto* name : {"PATH", "LD_LIBRARY_PATH", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_"}) {
    names.erase(name);
  }
  for (const auto& name : names) add_condition(command.context.system, name, record);
  return has_script;
}

}  // namespace

void add_file_times(const WrappedCommand& command, const FileAccesses& seen, AccessKind kind,
                    const std::string& work_dir, Record& record) {
  if (!(command.reading.uses & HAWK_USES_FILE_TIMES)) return;
  for (const auto& [path, access] : seen.paths) {
    // A tool looks for its programs and libraries, and has no use for their times.
    if (access.kind != kind || seen.written.contains(path) || is_shared_library(name_of(path)))
      continue;
    const bool is_program =
        command.context.system.unrecorded_files().is_executable(path) && !is_named_as_code(path);
    if (!is_program && !path_below(path, work_dir))
      add_condition(command.context.system, path, record);
  }
}

void add_inputs_of(const Record& part, Record& whole) {
  whole.add_all(part);
  for (const Fact& fact : part.facts) {
    const bool is_new = std::ranges::count(whole.facts, fact.name, &Fact::name) == 0;
    if (is_condition(fact) && is_new) whole.facts.push_back(fact);
  }
}

Site site_of(const WrappedCommand& command, const std::string& work_dir, Roots roots) {
  Site site{work_dir, std::move(roots)};
  for (const auto* name : search_variables) {
    site.search_paths[name] = split(command.context.system.variable_for_tool(name), ":");
  }
  return site;
}

std::optional<Refusal> record_run(const WrappedCommand& command, FileAccesses seen,
                                  const std::string& work_dir, InputChecker& checker,
                                  Record& record) {
  if (!seen.uncacheable_reason.empty()) return Refusal{"not-watched", seen.uncacheable_reason};
  const auto output = absolute_path(command.reading.output, command.cwd);
  for (const auto& path : seen.rewritten) {
    // Some linkers open the old output, only to have it removed in the background.
    if (path == output || path_below(path, work_dir)) continue;
    return Refusal{"updates-a-file", "it read and then wrote " + quote(path)};
  }
  std::erase_if(seen.paths, [&](const auto& each) {
    const std::string& path = each.first;
    return seen.written.contains(path) || is_locale_file(path) || path_below(path, work_dir);
  });

  // A script's log is left out, as with any cache. A compiler's own file must not be.
  if (!add_named_variables(command, seen, record)) {
    for (const auto& path : seen.appended) {
      if (!path_below(path, work_dir))
        return Refusal{"updates-a-file", "it appended to " + quote(path)};
    }
  }
  pin_by_accesses(command, seen, record);

  const Site site = site_of(command, work_dir, command.roots);
  if (auto why = record_inputs(seen, site, checker, record); !why.empty()) {
    return Refusal{"input-changed", std::move(why)};
  }
  // The user's files change most often, so a stale record shows soonest if they come first.
  std::ranges::stable_partition(record.inputs,
                                [&, is_users = command.is_users()](const Input& input) {
                                  return is_users(locate(input, command.roots));
                                });
  return std::nullopt;
}

}  // namespace hawk::launcher
