#include "modules/cluster/manifest.hpp"

#include <deque>

#include "exec/watcher/protocol.h"
#include "util/file_kinds.hpp"
#include "util/limits.hpp"

namespace hawk::cluster {
namespace {

// The kernel follows no more than this many.
constexpr int most_links = 40;
constexpr off_t small_step_file = 64 << 10;

std::optional<struct stat> own_status(const std::string& path) {
  struct stat status;
  return ::lstat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool is_source(const std::string& path) {
  return is_named_as_code(path) && !is_shared_library(name_of(path));
}

// A worker has its own toolchain, or cannot take the job.
bool is_program(const std::string& path, const struct stat& status) {
  return !is_source(path) && ((status.st_mode & S_IXUSR) || is_shared_library(name_of(path)));
}

Strings words_of(const Strings& argv) {
  const bool is_in_shell = argv.size() == 3 && argv[1] == "-c";
  return is_in_shell ? split_words(argv[2]).value_or(argv) : argv;
}

}  // namespace

Manifest::Manifest(const Task& task, FileIndex& index, const std::set<std::string>& extras)
    : task_(task), index_(index) {
  add_way_to(task.command.cwd);
  add_temporary(task.command.work_dir, true);
  if (!task.scratch.empty()) add_temporary(task.scratch, false);
  for (const auto& folder : task.folders) add_tree(folder);
  for (const auto& word : words_of(task.command.argv)) add_word(word);
  for (const auto& word : task.words) add_word(word);
  for (const auto& path : extras) add_path(path, false);
}

// Adds the folders and links that lead to a path, and returns its real path, or "" if it is
// missing.
std::string Manifest::add_way_to(const std::string& path) {
  const auto names = split(path, "/");
  std::deque<std::string> left(names.begin(), names.end());
  std::string real = "/";
  for (int links = 0; !left.empty();) {
    const auto name = std::move(left.front());
    left.pop_front();
    if (name == ".") continue;
    const auto next = name == ".." ? parent_of(real) : path_under(real, name);
    const auto status = own_status(next);
    if (!status || (S_ISLNK(status->st_mode) && ++links > most_links)) return "";
    if (S_ISLNK(status->st_mode)) {
      const auto text = link_text(next);
      if (task_.is_users(next)) nodes_[next] = {Node::link, text};
      const auto more = split(text, "/");
      left.insert(left.begin(), more.begin(), more.end());
      if (text.starts_with('/')) real = "/";
    } else {
      if (S_ISDIR(status->st_mode) && task_.is_users(next)) nodes_.try_emplace(next);
      real = next;
    }
  }
  return real;
}

void Manifest::add_file(const std::string& real, const struct stat& status) {
  if (auto node = index_.file(real, status)) nodes_[real] = std::move(*node);
}

void Manifest::add_tree(const std::string& path) {
  const auto real = add_way_to(path);
  if (real.empty() || real == "/" || is_temporary(real) || trees_.contains(real)) return;
  const auto tree = trees_[real] = index_.tree(real, task_.context.cache());
  nodes_[real] = {Node::tree, tree->digest};
  for (const auto& [inner, node] : tree->nodes) {
    if (node.kind != Node::link) continue;
    const auto target = add_way_to(path_under(real, inner));
    const auto status = target.empty() ? std::nullopt : status_of(target);
    if (status && S_ISREG(status->st_mode) && is_source(inner) && task_.is_users(target)) {
      add_file(target, *status);
    }
  }
}

void Manifest::add_path(const std::string& path, bool takes_folder) {
  const auto real = add_way_to(path);
  const auto status = real.empty() ? std::nullopt : status_of(real);
  if (!status || (takes_folder && !task_.is_users(real))) return;
  if (S_ISDIR(status->st_mode)) {
    nodes_.try_emplace(real);
    if (takes_folder) add_tree(real);
  } else if (S_ISREG(status->st_mode) && !is_program(real, *status) && real != task_.output) {
    add_file(real, *status);
    // An #include "..." looks beside the file first.
    if (is_source(path)) add_tree(parent_of(path));
  }
}

void Manifest::add_word(const std::string& word) {
  // Macros and prefix maps often name a folder that holds far more than is needed.
  if (word.starts_with("-D") || (word.starts_with("-f") && holds(word, "-map="))) return;
  for (const auto& piece : split(word, ",=@:")) {
    Strings names = {piece};
    if (piece.starts_with('-')) {
      names = {piece.substr(std::min<std::size_t>(2, piece.size())),
               piece.substr(std::min(piece.find_first_of("/."), piece.size()))};
    }
    for (const auto& name : names) {
      const auto path = absolute_path(name, task_.command.cwd);
      if (!name.empty() && task_.is_users(path)) add_path(path, true);
    }
  }
}

// Tools are not watched in their work folder, so nothing there may be left out. Of the steps'
// files, the large ones are named by the steps that need them, unless they are included as source.
void Manifest::add_temporary(const std::string& folder, bool takes_all) {
  nodes_.try_emplace(folder);
  for (const auto& name : list_folder(folder)) {
    const auto path = path_under(folder, name);
    const auto status = own_status(path);
    const bool is_watchs =
        folder == task_.command.work_dir && contains({HAWK_WATCH_LOG, HAWK_WATCH_LINK_NAME}, name);
    if (!status || is_watchs) continue;
    if (S_ISLNK(status->st_mode)) {
      nodes_[path] = {Node::link, link_text(path)};
      add_way_to(path);
    } else if (S_ISDIR(status->st_mode)) {
      add_temporary(path, takes_all);
    } else if (takes_all || status->st_size <= small_step_file ||
               (is_source(path) && !path.ends_with(".ptx"))) {
      // A file that is written twice within a tick of the clock keeps its stamp.
      if (takes_all) index_.forget(path);
      add_file(path, *status);
      if (takes_all && !nodes_.contains(path)) throw Fault("cannot read " + quote(path));
    }
  }
}

bool Manifest::is_temporary(const std::string& path) const {
  return path_below(path, task_.command.work_dir) ||
         (!task_.scratch.empty() && path_below(path, task_.scratch));
}

bool Manifest::may_send(const std::string& path) const {
  const auto real = real_path(path);
  const auto status = status_of(real);
  if (!status || S_ISDIR(status->st_mode)) return status.has_value();
  if (!S_ISREG(status->st_mode) || is_program(real, *status)) return false;
  const auto holds_it = [&](const auto& tree) { return path_below(real, tree.first).has_value(); };
  const bool is_in_project = is_temporary(real) || parent_of(real) == task_.command.cwd ||
                             std::ranges::any_of(trees_, holds_it);
  return (is_in_project && !holds(real, "/.")) || !is_data(real, read_start(real));
}

void Manifest::for_each_content(
    const std::function<void(const std::string&, const Node&)>& visit) const {
  for (const auto& [path, node] : nodes_) {
    if (node.kind == Node::file || node.kind == Node::tree) visit(path, node);
  }
  for (const auto& [folder, tree] : trees_) {
    for (const auto& [inner, node] : tree->nodes) {
      if (node.kind == Node::file) visit(path_under(folder, inner), node);
    }
  }
}

std::set<Digest> Manifest::loose_files(std::uint64_t most_bytes) const {
  std::set<Digest> digests;
  for (const auto& [path, node] : nodes_) {
    if (node.kind == Node::file && node.stamp.size <= most_bytes) digests.insert(node.content);
  }
  return digests;
}

std::set<Digest> Manifest::everything() const {
  std::set<Digest> digests;
  for_each_content([&](const std::string&, const Node& node) { digests.insert(node.content); });
  return digests;
}

std::uint64_t Manifest::total_bytes() const {
  std::uint64_t bytes = 0;
  for_each_content([&](const std::string&, const Node& node) { bytes += node.stamp.size; });
  return bytes;
}

std::optional<Strings> Manifest::contents(const std::set<Digest>& digests) const {
  Strings contents;
  std::set<Digest> left = digests;
  bool has_changed = false;
  const auto take = [&](const std::string& path, const Node& node) {
    if (left.erase(node.content) == 0) return;
    if (node.kind == Node::tree) return contents.push_back(trees_.at(path)->encoded);
    auto& bytes = contents.emplace_back();
    const auto keep = [&](std::string_view block) { bytes += block; };
    if (node.stamp.size > limits::job_bytes) throw Fault(quote(path) + " is too large to send");
    if (FileSystem::real().read_unchanged(path, node.stamp, keep) &&
        sha256(bytes) == node.content) {
      return;
    }
    index_.forget(path);
    has_changed = true;
  };
  // Most jobs need nothing from the trees, which can be long.
  for (const auto& [path, node] : nodes_) take(path, node);
  if (!left.empty()) for_each_content(take);
  if (!left.empty()) throw Fault("it asked for a file that is not part of the job");
  return has_changed ? std::nullopt : std::optional(std::move(contents));
}

}  // namespace hawk::cluster
