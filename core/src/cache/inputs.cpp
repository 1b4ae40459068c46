#include "cache/inputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "util/limits.hpp"
#include "watch/protocol.h"

namespace hawk {
namespace {

std::string under(const std::string& dir, std::string_view rest) {
  if (rest.empty()) return dir;
  std::string path;
  path.reserve(dir.size() + 1 + rest.size());
  return path.append(dir == "/" ? "" : dir).append("/").append(rest);
}

// A path as a root and the rest.
struct Place {
  const Root* root = nullptr;
  std::string rest;

  std::string path() const { return root ? under(root->path, rest) : rest; }
};

class Recorder {
 public:
  Recorder(const Site& site, FileView& files, Record& record)
      : site_(site), stage_(site.work_dir + "/" HAWK_STAGE), files_(files), record_(record) {
    for (const auto& input : record.inputs)
      added_.emplace(input.root, input.path, input.use, input.digest);
  }

  // Empty for a path that is no input.
  std::optional<Place> place(const std::string& path, Use use) {
    if (const auto staged = path_below(path, stage_)) {
      const auto name = staged->substr(0, staged->find('/'));
      const Root* root = find_root(site_.roots, name);
      if (!root) return std::nullopt;
      return Place{root, std::string(path_below(*staged, name).value_or(""))};
    }
    const bool is_ours = path_below(path, site_.work_dir) || path_below(site_.work_dir, path) ||
                         path_below(path, site_.helpers) || path == site_.watcher;
    if (is_ours || (!uses_content(use) && is_program_search(path))) return std::nullopt;
    return place_absolute(path);
  }

  // False if the path has changed since it was seen.
  bool add(Place place, const Observations::Sighting& sighting) {
    auto input = files_.confirm(place.path(), sighting);
    if (!input) return false;
    // One missing folder stands for everything that was looked for in it.
    while (sighting.use == Use::absent && !place.rest.empty()) {
      const auto slash = place.rest.rfind('/');
      Place parent{place.root, place.rest.substr(0, slash == std::string::npos ? 0 : slash)};
      if (parent.path().empty() || files_.exists(parent.path())) break;
      place = std::move(parent);
    }
    if (sighting.use == Use::absent) input->stamp = files_.witness_of_absence(place.path());
    input->root = place.root ? place.root->name : "";
    input->path = place.rest;
    if (added_.emplace(input->root, input->path, input->use, input->digest).second) {
      record_.inputs.push_back(std::move(*input));
    }
    return true;
  }

 private:
  // A folder on PATH may hold headers too, so the name must be some program's.
  bool is_program_search(const std::string& path) const {
    const auto has_program = [name = name_of(path)](const std::string& dir) {
      return ::access(under(dir, name).c_str(), X_OK) == 0;
    };
    const auto& dirs = site_.search_path;
    return contains(dirs, parent_of(path)) && std::ranges::any_of(dirs, has_program);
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
        record_.pins[root.name] = root.path;
      }
    }
    if (!toolchain) return {nullptr, path};
    return {toolchain, std::string(path_below(path, toolchain->path).value_or(""))};
  }

  const Site& site_;
  const std::string stage_;
  FileView& files_;
  Record& record_;
  std::set<std::tuple<std::string, std::string, Use, Digest>> added_;
};

// For #pragma once, gcc takes two files with the same bytes and time for one, and other compilers
// two paths to the same inode. So between such files, more counts than their content.
void mark_twins(Record& record, const Roots& roots, FileView& files) {
  std::map<Digest, std::vector<Input*>> by_content;
  for (Input& input : record.inputs) {
    if (input.use == Use::read) by_content[input.digest].push_back(&input);
  }
  for (const auto& [digest, twins] : by_content) {
    if (twins.size() < 2) continue;
    const auto path = locate(*twins.front(), roots);
    if (files.stamp(path).size > limits::source_bytes) continue;
    const auto text = read_file(path, limits::source_bytes, "the header");
    if (!holds(text, "once") || text.starts_with("\x7F"
                                                 "ELF"))
      continue;
    for (Input* input : twins) input->twin = "marked";
    for (Input* input : twins) input->twin = twin_now(*input, record, roots, files);
  }
}

}  // namespace

std::string twin_now(const Input& input, const Record& record, const Roots& roots,
                     FileView& files) {
  const Stamp own = files.stamp(locate(input, roots));
  std::string relation = "a copy";
  for (const Input& other : record.inputs) {
    if (other.twin.empty() || other.digest != input.digest || &other == &input) continue;
    const Stamp& theirs = files.stamp(locate(other, roots));
    if (own.device == theirs.device && own.inode == theirs.inode)
      return "one file with " + other.path;
    if (own.modified_ns / 1'000'000'000 == theirs.modified_ns / 1'000'000'000) {
      relation = "as old as " + other.path;
    }
  }
  return relation;
}

std::string record_inputs(const Observations& seen, const Site& site, FileView& files,
                          Record& record) {
  if (!seen.doubt.empty()) return seen.doubt;
  Recorder recorder(site, files, record);
  for (const auto& [path, sighting] : seen.paths) {
    const auto place = recorder.place(path, sighting.use);
    if (place && (seen.unsteady.contains(path) || !recorder.add(*place, sighting))) {
      return quote(place->path()) + " changed during the compile";
    }
  }
  // The user's files change most often, so a stale record shows soonest if they come first.
  std::ranges::stable_partition(record.inputs, [&](const Input& input) {
    const Root* root = find_root(site.roots, input.root);
    return root && !root->is_toolchain;
  });
  try {
    mark_twins(record, site.roots, files);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

const Root* find_root(const Roots& roots, std::string_view name) {
  const auto found = std::ranges::find(roots, name, &Root::name);
  return found == roots.end() ? nullptr : &*found;
}

std::string locate(const Input& input, const Roots& roots) {
  if (input.root.empty()) return input.path;
  const Root* root = find_root(roots, input.root);
  return root ? under(root->path, input.path) : "";
}

bool is_current(const Record& record, const Roots& roots, FileView& files) {
  for (const auto& [name, path] : record.pins) {
    const Root* root = find_root(roots, name);
    if (!root || root->path != path) return false;
  }
  return std::ranges::all_of(record.inputs, [&](const Input& input) {
    const auto path = locate(input, roots);
    return !path.empty() && files.matches(input, path) &&
           (input.twin.empty() || input.twin == twin_now(input, record, roots, files));
  });
}

}  // namespace hawk
