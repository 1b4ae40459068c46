#include "cli/depfile.hpp"

#include <algorithm>
#include <cstring>

#include "util/files.hpp"

namespace hawk::cli {
namespace {

// This is many times as fast as find_first_of, and a depfile has a thousand long names.
bool has_any(const std::string& text, const char* characters) {
  return std::strpbrk(text.c_str(), characters) != nullptr;
}

// Make takes these for syntax however they are escaped, and would run what follows a semicolon.
bool is_syntax_to_make(const std::string& path) {
  return has_any(path, ";|");
}

// First in a list, such a name would start an assignment. As a target it could be a pattern too.
bool is_plain_target(const std::string& name) {
  return !has_any(name, "=%");
}

std::string escaped(std::string path) {
  if (has_any(path, "\r\n\t;|") || path.ends_with('\\')) {
    throw Error(ErrorKind::input, "a depfile has no way to name " + quote(path));
  }
  if (!has_any(path, " #:$")) return path;
  std::string out;
  std::size_t backslashes = 0;
  for (const char c : path) {
    if (c == ' ') out.append(backslashes, '\\');
    if (c == ' ' || c == '#' || c == ':') out += '\\';
    if (c == '$') out += '$';
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out;
}

// Ninja drops "x/.." without asking whether x is a link. So the part up to the last ".." is
// resolved, once for the hundreds of headers that share it.
std::string without_dots(const std::string& path,
                         std::map<std::string, std::string>& real_folders) {
  const auto dots = (path + "/").rfind("/../");
  if (dots == std::string::npos) return path;
  const auto [folder, is_new] = real_folders.try_emplace(path.substr(0, dots + 3));
  if (is_new) folder->second = real_path(folder->first);
  if (folder->second.empty()) return path;
  return path_under(folder->second, path_below(path, folder->first).value_or(""));
}

// A depfile cannot name a missing file, but a folder's time changes when the file appears. Those
// that the build itself writes in would never come to rest.
std::set<std::string> folders_to_watch(const std::set<std::string>& missing, Strings written) {
  for (auto& path : written) path = real_path(parent_of(path));
  written.push_back(real_path("."));
  std::set<std::string> folders;
  for (const auto& path : missing) {
    // A precompiled header would give the same result.
    if (path.ends_with(".gch") || path.ends_with(".pch")) continue;
    folders.insert(parent_of(path));
  }
  std::erase_if(folders, [&](const std::string& folder) {
    const auto real = real_path(folder);
    return real.empty() || contains(written, real);
  });
  return folders;
}

}  // namespace

std::string depfile_text(const std::string& file, const Strings& outputs,
                         const BuildInputs& inputs) {
  Strings written = outputs;
  written.push_back(file);
  for (const auto& path : written) make_folders(parent_of(path));
  // Relative, or Ninja would not know a generated header for one of its own outputs.
  const auto cwd = real_path(".");
  Strings names;
  bool is_complete = inputs.is_complete;
  std::map<std::string, std::string> real_folders;
  const auto add = [&](const std::string& path, const char* ending) {
    auto shown = display_path(without_dots(path, real_folders), cwd);
    if (is_syntax_to_make(shown)) {
      is_complete = false;
    } else {
      names.push_back(escaped(std::move(shown)) + ending);
    }
  };
  for (const auto& path : inputs.files) add(path, "");
  // With the dot, Make does not try to make the folder "ops" from "ops.cpp".
  for (const auto& path : folders_to_watch(inputs.missing, written)) add(path, "/.");
  // It never exists, so the step always runs.
  if (!is_complete) names.push_back(escaped(file + ".uncacheable"));
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::ranges::stable_partition(names, is_plain_target);

  Strings targets;
  for (const auto& output : outputs) targets.push_back(escaped(output));
  std::string rule = join(targets, " ") + ":", lone_rules;
  for (const auto& name : names) {
    rule.append(" \\\n  ").append(name);
    // Without it, Make stops at a header that has been removed.
    if (is_plain_target(name)) lone_rules.append(name).append(":\n");
  }
  return rule.append("\n").append(lone_rules);
}

}  // namespace hawk::cli
