#include "modules/cluster/mirror.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "util/limits.hpp"

namespace hawk::cluster {
namespace {

void require(bool has_worked, const std::string& path) {
  if (!has_worked)
    throw Error(ErrorKind::input, "cannot write " + quote(path) + ": " + last_error());
}

// No file may be written through a link, or outside the mirror.
void add_parents(Nodes& nodes) {
  for (const auto& [path, node] : nodes) {
    const auto [parent, is_new] = nodes.try_emplace(parent_of(path));
    if (!path.starts_with('/') || name_of(path) == ".." || parent->second.kind != Node::folder) {
      throw Error(ErrorKind::input, "a job cannot have the path " + quote(path));
    }
    for (auto above = parent->first; is_new && above != "/";) {
      nodes.try_emplace(above = parent_of(above));
    }
  }
}

// A new hard link changes a file's other times.
Stamp own_stamp(const std::string& path) {
  const auto status = status_of(path);
  auto stamp = status ? Stamp::of(*status) : Stamp();
  stamp.changed_ns = 0;
  return stamp;
}

}  // namespace

Mirror::Mirror(const std::string& temp_dir) : folder_(temp_dir) {}

std::string Mirror::locate(const std::string& path) const {
  const auto copy = root_ + path;
  struct stat status;
  return ::lstat(copy.c_str(), &status) == 0 || errno == ENOTDIR ? copy : path;
}

Strings Mirror::arrange(Nodes wanted, const Contents& contents) {
  add_parents(wanted);
  std::erase_if(placed_, [&](const auto& each) {
    const auto& [path, placed] = each;
    const auto found = wanted.find(path);
    // What a link says depends on whether the mirror has its target.
    if (found != wanted.end() && found->second == placed.node && placed.node.kind != Node::link) {
      return false;
    }
    remove_tree(root_ + path);
    return true;
  });

  Strings lacking;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> by_inode;
  for (const auto& [path, placed] : placed_) {
    const Stamp& stamp = placed.node.stamp;
    if (placed.node.kind == Node::file) by_inode[{stamp.device, stamp.inode}] = path;
  }
  for (const auto& [path, node] : wanted) {
    if (placed_.contains(path) || node.kind == Node::link) continue;
    const auto copy = root_ + path;
    if (node.kind == Node::folder) {
      require(make_folders(copy), copy);
      placed_[path] = {node};
      continue;
    }
    auto& twin = by_inode[{node.stamp.device, node.stamp.inode}];
    if (!twin.empty() && placed_.at(twin).node == node) {
      require(::link((root_ + twin).c_str(), copy.c_str()) == 0, copy);
      placed_[path] = placed_.at(twin);
    } else if (const auto bytes = contents(node.content)) {
      place_file(path, node, *bytes);
      twin = path;
    } else {
      lacking.push_back(node.content);
    }
  }
  for (const auto& [path, node] : wanted) {
    if (node.kind == Node::link) place_link(path, node, wanted);
  }
  return lacking;
}

void Mirror::place_file(const std::string& path, const Node& node, std::string_view bytes) {
  constexpr std::uint64_t second = 1'000'000'000;
  const auto copy = root_ + path;
  write_file(copy, bytes);
  const timespec time{static_cast<std::time_t>(node.stamp.modified_ns / second),
                      static_cast<long>(node.stamp.modified_ns % second)};
  require(::utimensat(AT_FDCWD, copy.c_str(), std::array{time, time}.data(), 0) == 0, copy);
  placed_[path] = {node, own_stamp(copy)};
}

void Mirror::place_link(const std::string& path, const Node& node, const Nodes& wanted) {
  // The target may lie behind a link that is not in place yet.
  const auto is_mirrored = [&](std::string target) {
    const auto leads_on = [&](const std::string& above) {
      return wanted.contains(above) && wanted.at(above).kind == Node::link;
    };
    if (locate(target) != target) return true;
    while (target != "/" && !leads_on(target)) target = parent_of(target);
    return target != "/";
  };
  const auto& text = node.content;
  const auto copy = root_ + path;
  const auto target = text.starts_with('/') && is_mirrored(text) ? root_ + text : text;
  require(::symlink(target.c_str(), copy.c_str()) == 0, copy);
  placed_[path] = {node};
}

std::vector<Blob> Mirror::take_changes(const std::function<bool(const std::string&)>& is_wanted) {
  std::vector<Blob> blobs;
  std::map<std::string, Placed> found = {{"/", {}}};
  std::string strange;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root_)) {
    const std::string& copy = entry.path().native();
    const auto path = copy.substr(root_.size());
    const auto known = placed_.find(path);
    const bool is_file = !entry.is_symlink() && entry.is_regular_file();
    if (known != placed_.end() && (is_file ? known->second.own_stamp == own_stamp(copy)
                                           : known->second.node.kind != Node::file)) {
      found.insert(placed_.extract(known));
    } else if (!entry.is_symlink() && entry.is_directory()) {
      found[path] = {};
      blobs.push_back({'d' + path, ""});
    } else {
      // No job wants a file with no digest, so the next one removes it.
      found[path] = {{Node::file}};
      if (!is_file) strange = path;
      if (!is_file || !is_wanted(path)) continue;
      blobs.push_back({(::access(copy.c_str(), X_OK) == 0 ? 'x' : 'f') + path,
                       read_file(copy, limits::job_bytes, "the compiler's output")});
    }
  }
  placed_ = std::move(found);
  if (!strange.empty()) throw Error(ErrorKind::input, quote(strange) + " is not a regular file");
  return blobs;
}

}  // namespace hawk::cluster
