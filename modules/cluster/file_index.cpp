#include "modules/cluster/file_index.hpp"

#include <filesystem>

#include "util/file_kinds.hpp"
#include "util/limits.hpp"

namespace hawk::cluster {
namespace {

namespace fs = std::filesystem;

// Such folders are large, and a compile that needs one names it.
bool is_passed_over(const std::string& folder) {
  const auto name = name_of(folder);
  return name.starts_with('.') || contains({"CMakeFiles", "__pycache__", "node_modules"}, name) ||
         status_of(folder + "/pyvenv.cfg") || status_of(folder + "/conda-meta");
}

// Headers such as <Eigen/Dense> have no extension.
bool may_be_header(const std::string& name) {
  return !name.starts_with('.') && !is_shared_library(name) &&
         (is_named_as_code(name) || !holds(name, "."));
}

// Returns false if there is more than may be sent. The files get no digests yet.
bool list(const std::string& folder, bool is_deep, Nodes& nodes) {
  std::size_t entries = 0;
  std::uint64_t bytes = 0;
  std::error_code error;
  fs::recursive_directory_iterator each(folder, fs::directory_options::skip_permission_denied,
                                        error);
  for (; !error && each != fs::end(each); each.increment(error)) {
    if (++entries > limits::sent_folder_entries || bytes > limits::sent_folder_bytes) return false;
    const std::string& path = each->path().native();
    const std::string inner(path_below(path, folder).value_or(""));
    std::error_code unknown;
    if (each->is_symlink(unknown)) {
      if (may_be_header(name_of(path))) nodes[inner] = {Node::link, link_text(path)};
    } else if (each->is_directory(unknown)) {
      nodes[inner] = {Node::folder};
      if (!is_deep || is_passed_over(path)) each.disable_recursion_pending();
    } else if (may_be_header(name_of(path))) {
      const auto status = status_of(path);
      if (!status || !S_ISREG(status->st_mode)) continue;
      if ((status->st_mode & S_IXUSR) && !is_named_as_code(path)) continue;
      nodes[inner] = {Node::file, "", Stamp::of(*status)};
      if (is_named_as_code(path)) bytes += status->st_size;
    }
  }
  return true;
}

Digest digest_of(const std::string& path, const Stamp& stamp) {
  Sha256 hash;
  const auto add = [&](std::string_view block) { hash.add(block); };
  return FileSystem::real().read_unchanged(path, stamp, add) ? hash.finish() : "";
}

}  // namespace

std::optional<Node> FileIndex::file(const std::string& path, const struct stat& status) {
  const auto stamp = Stamp::of(status);
  const std::lock_guard lock(mutex_);
  Node& node = files_[path];
  if (node.content.empty() || node.stamp != stamp)
    node = {Node::file, digest_of(path, stamp), stamp};
  return node.content.empty() ? std::nullopt : std::optional(node);
}

std::shared_ptr<const Tree> FileIndex::tree(const std::string& folder, LocalCache& cache) {
  const std::lock_guard lock(mutex_);
  auto& tree = trees_[folder];
  if (tree) return tree;
  // Each command of a build is a process of its own, and must not hash the folder again.
  const auto key = sent_type + Sha256().add_field("tree").add_field(folder).finish();
  const auto earlier = cache.get(key).value_or("");
  Tree made{scan(folder, decode_nodes(earlier)), "", ""};
  made.encoded = encode(made.nodes);
  made.digest = sha256(made.encoded);
  if (made.encoded == earlier) {
    cache.touch(key);
  } else {
    cache.put_deferred(key, made.encoded);
  }
  return tree = std::make_shared<const Tree>(std::move(made));
}

Nodes FileIndex::scan(const std::string& folder, const Nodes& earlier) {
  Nodes nodes;
  if (!list(folder, true, nodes)) {
    nodes.clear();
    list(folder, false, nodes);
  }
  for (auto& [inner, node] : nodes) {
    if (node.kind != Node::file) continue;
    const auto path = path_under(folder, inner);
    const auto known = earlier.find(inner);
    if (known != earlier.end() && known->second.stamp == node.stamp && !doubted_.contains(path)) {
      node.content = known->second.content;
    } else if (is_named_as_code(path) || !is_data(path, read_start(path))) {
      node.content = digest_of(path, node.stamp);
    }
  }
  std::erase_if(nodes, [](const auto& each) {
    return each.second.kind == Node::file && each.second.content.empty();
  });
  return nodes;
}

void FileIndex::forget(const std::string& path) {
  const std::lock_guard lock(mutex_);
  files_.erase(path);
  doubted_.insert(path);
  std::erase_if(trees_, [&](const auto& each) { return path_below(path, each.first).has_value(); });
}

void FileIndex::add_checked_stamps(InputSet& set) {
  const std::lock_guard lock(mutex_);
  for (Input& input : set.inputs) {
    const auto known = checked_.find(input.path);
    if (known != checked_.end() && known->second.content == input.digest) {
      input.stamp = known->second.stamp;
    }
  }
}

void FileIndex::note_checked(const InputSet& set, InputChecker& checker) {
  const std::lock_guard lock(mutex_);
  for (const Input& input : set.inputs) {
    const auto stamp = uses_content(input.kind) ? checker.settled_stamp(input.path) : std::nullopt;
    if (stamp && input.stamp != stamp) checked_[input.path] = {Node::file, input.digest, *stamp};
  }
}

}  // namespace hawk::cluster
