#include "core/action/record_inputs.hpp"

#include <algorithm>
#include <set>

#include "exec/installation.hpp"
#include "exec/watcher/protocol.h"
#include "util/limits.hpp"

namespace hawk::inline core::inline action {
namespace {

// A path as a root and the rest.
struct Place {
  const Root* root = nullptr;
  std::string rest;

  std::string path() const { return root ? path_under(root->path, rest) : rest; }
};

class Recorder {
 public:
  Recorder(const Site& site, InputChecker& files, InputSet& set)
      : site_(site), stage_(site.work_dir + "/" HAWK_STAGE), files_(files), set_(set) {
    for (const auto& input : set.inputs)
      added_.emplace(input.root, input.path, input.kind, input.digest);
  }

  // It gives nothing for a path that is no input.
  std::optional<Place> place(const std::string& path) {
    if (const auto staged = path_below(path, stage_)) {
      const auto name = staged->substr(0, staged->find('/'));
      const Root* root = find_root(site_.roots, name);
      if (!root) return std::nullopt;
      return Place{root, std::string(path_below(*staged, name).value_or(""))};
    }
    return is_ours(path) ? std::nullopt : std::optional(place_absolute(path));
  }

  // Records a look into a folder of a search path as that search. Returns false if it was not one.
  bool add_search(const std::string& path, AccessKind kind) {
    const auto name = name_of(path);
    const bool is_library = is_shared_library(name);
    const std::string variable = is_library ? "LD_LIBRARY_PATH" : "PATH";
    const auto folders = site_.search_paths.find(variable);
    if (folders == site_.search_paths.end() || is_ours(path)) return false;
    const bool is_look = !uses_content(kind) && contains(folders->second, parent_of(path));
    if (!is_look && !(is_library && kind == AccessKind::program)) return false;
    const auto found = files_.search(variable, name);
    const bool is_keyed = site_.keyed_tools.contains(found.empty() ? files_.digest(path) : found);
    // A search that finds nothing has looked in the first folder too. Other looks are no search.
    const bool is_search =
        is_library || !found.empty() || parent_of(path) == folders->second.front();
    if (is_search && !is_keyed) set_.searches[{variable, name}] = found;
    // These folders may hold headers and the linker's inputs too, which only a program cannot be.
    return is_look && !is_library && !found.empty() &&
           files_.exists(path) == (kind != AccessKind::absent);
  }

  void add_link(const Place& place, const std::string& text) {
    set_.links.insert({place.root ? place.root->name : "", place.rest, text});
  }

  // Returns false if the path has changed since it was seen.
  bool add(Place place, const FileAccess& access) {
    auto input = files_.confirm(place.path(), access);
    if (!input) return false;
    // One missing folder stands for everything that was looked for in it.
    while (access.kind == AccessKind::absent && !place.rest.empty()) {
      const auto slash = place.rest.rfind('/');
      Place parent{place.root, place.rest.substr(0, slash == std::string::npos ? 0 : slash)};
      if (parent.path().empty() || files_.exists(parent.path())) break;
      place = std::move(parent);
    }
    if (access.kind == AccessKind::absent)
      input->stamp = files_.folder_stamp_proving_absence(place.path());
    input->root = place.root ? place.root->name : "";
    input->path = place.rest;
    if (added_.emplace(input->root, input->path, input->kind, input->digest).second) {
      set_.inputs.push_back(std::move(*input));
    }
    return true;
  }

 private:
  bool is_ours(const std::string& path) const {
    return path_below(path, site_.work_dir) || path_below(site_.work_dir, path) ||
           (!site_.helpers.empty() && path_below(path, site_.helpers)) || path == watcher_path();
  }

  // A tool that reaches one of the user's folders by its real path may have taken that path from
  // the link, and so may depend on it: the folder is pinned.
  Place place_absolute(const std::string& path) {
    const Root* toolchain = nullptr;
    for (const Root& root : site_.roots) {
      const bool is_deeper = !toolchain || root.path.size() > toolchain->path.size();
      if (root.is_toolchain && is_deeper && path_below(path, root.path)) toolchain = &root;
    }
    for (const Root& root : site_.roots) {
      const bool is_inner = !toolchain || root.path.size() >= toolchain->path.size();
      if (!root.is_toolchain && is_inner && path_below(path, root.path)) {
        set_.pins[root.name] = root.path;
      }
    }
    if (!toolchain) return {nullptr, path};
    return {toolchain, std::string(path_below(path, toolchain->path).value_or(""))};
  }

  const Site& site_;
  const std::string stage_;
  InputChecker& files_;
  InputSet& set_;
  std::set<std::tuple<std::string, std::string, AccessKind, Digest>> added_;
};

}  // namespace

void mark_twins(InputSet& set, const Roots& roots, InputChecker& files) {
  std::map<Digest, std::vector<Input*>> by_content;
  for (Input& input : set.inputs) {
    if (input.kind == AccessKind::read) by_content[input.digest].push_back(&input);
  }
  for (const auto& [digest, twins] : by_content) {
    if (twins.size() < 2) continue;
    const auto path = locate(*twins.front(), roots);
    if (files.stamp(path).size > limits::source_bytes) continue;
    const auto text = files.system.read(path, limits::source_bytes, "the header");
    if (!holds(text, "once") || text.starts_with("\177ELF")) continue;
    for (Input* input : twins) input->twin = "marked";
  }
  const auto relations = files.twins_now(set, roots);
  for (Input& input : set.inputs) {
    if (!input.twin.empty()) input.twin = relations.at(&input);
  }
}

std::string record_inputs(const FileAccesses& seen, const Site& site, InputChecker& files,
                          InputSet& set) {
  if (!seen.uncacheable_reason.empty()) return seen.uncacheable_reason;
  Recorder recorder(site, files, set);
  for (const auto& [path, access] : seen.paths) {
    if (recorder.add_search(path, access.kind)) continue;
    const auto place = recorder.place(path);
    if (place && (seen.unsteady.contains(path) || !recorder.add(*place, access))) {
      return quote(place->path()) + " changed during the compile";
    }
  }
  for (const auto& [path, text] : seen.links) {
    const auto place = recorder.place(path);
    if (!place) continue;
    if (seen.unsteady.contains(path)) return quote(place->path()) + " changed during the compile";
    recorder.add_link(*place, text);
  }
  // The user's files change most often, so a stale record shows soonest if they come first.
  std::ranges::stable_partition(set.inputs, [&](const Input& input) {
    const Root* root = find_root(site.roots, input.root);
    return root && !root->is_toolchain;
  });
  try {
    mark_twins(set, site.roots, files);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace hawk::inline core::inline action
