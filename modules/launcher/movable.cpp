#include "modules/launcher/movable.hpp"

#include "util/limits.hpp"

namespace hawk::launcher {
namespace {

const Root* innermost(const Roots& roots, const std::string& path) {
  const Root* found = nullptr;
  for (const Root& root : roots) {
    if (path_below(path, root.path) && (!found || root.path.size() > found->path.size())) {
      found = &root;
    }
  }
  return found;
}

}  // namespace

Roots named_roots(const WrappedCommand& command) {
  Roots named = command.roots;
  const auto& movable = command.reading.movable_folders;
  const auto starts_a_word = [&](const Root& root) {
    const auto lies_in_it = [&](const std::string& word) {
      const auto start = word.find('/');
      return start != word.npos && parent_of(word.substr(start)) == root.path;
    };
    return contains(movable, root.path) && std::ranges::any_of(command.reading.argv, lies_in_it);
  };
  std::erase_if(named, std::not_fn(starts_a_word));
  // One may lie in another, and must be replaced first.
  std::ranges::sort(named, std::greater(), &Root::path);
  return named;
}

void pin(const Root& root, Record& record) {
  record.pins[root.name] = root.path;
}

void pin_by_accesses(const WrappedCommand& command, FileAccesses& seen, Record& record) {
  std::erase_if(seen.paths, [&](const auto& each) {
    const auto lies_in_it = [&](const Root& root) {
      return path_below(root.path, each.first).has_value();
    };
    return each.second.kind == AccessKind::folder && std::ranges::any_of(command.roots, lies_in_it);
  });
  const Roots named = named_roots(command);
  for (const auto& [path, access] : seen.paths) {
    const Root* root = innermost(command.roots, path);
    if (!root) continue;
    const bool is_reached_through_source =
        find_root(named, root->name) &&
        (access.kind == AccessKind::absent || contains(command.reading.sources, path));
    const bool moves = access.is_named_absolutely
                           ? is_reached_through_source || access.kind == AccessKind::folder
                           : root->path == command.cwd;
    if (!moves) pin(*root, record);
  }
}

void pin_by_content(const WrappedCommand& command, bool is_text_free, Record& record) {
  for (const Root& root : command.roots) {
    const auto names_it = [&](const Blob& blob) {
      return holds(blob.name, root.path) || holds(blob.bytes, root.path);
    };
    if (std::ranges::any_of(record.blobs, names_it)) pin(root, record);
  }
  for (const Root& root : named_roots(command)) {
    const auto names_it = [&](const std::string& source) {
      const auto path = absolute_path(source, command.cwd);
      return holds(read_file(path, limits::image_bytes, "the source"), root.path);
    };
    if (!is_text_free || std::ranges::any_of(command.reading.sources, names_it)) pin(root, record);
  }
}

}  // namespace hawk::launcher
