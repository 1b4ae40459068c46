#pragma once

#include "modules/cluster/file_index.hpp"
#include "modules/cluster/task.hpp"

namespace hawk::cluster {

/// The files that travel with one task. They are what its words name, with the headers and sources
/// around them. Where whole folders are sent, a look for a header that is missing here fails on the
/// worker too.
class Manifest {
 public:
  /// `extras` are paths that earlier tasks turned out to need.
  Manifest(const Task& task, FileIndex& index, const std::set<std::string>& extras);

  const Nodes& nodes() const { return nodes_; }
  /// The digests of the files up to this size that lie in no tree.
  std::set<Digest> loose_files(std::uint64_t most_bytes) const;
  std::set<Digest> everything() const;
  std::uint64_t total_bytes() const;
  /// Returns nullopt if one of the files has changed. Throws Fault for an unknown digest.
  std::optional<Strings> contents(const std::set<Digest>& digests) const;

  /// Whether a worker that lacked this path may be sent it. A worker must not be able to ask for
  /// any file of the user's.
  bool may_send(const std::string& path) const;
  /// Whether the path lies in a folder that lasts only as long as the task's command.
  bool is_temporary(const std::string& path) const;

 private:
  std::string add_way_to(const std::string& path);
  void add_file(const std::string& real, const struct stat& status);
  void add_tree(const std::string& path);
  void add_path(const std::string& path, bool takes_folder);
  void add_word(const std::string& word);
  void add_temporary(const std::string& folder, bool takes_all);
  void for_each_content(
      const std::function<void(const std::string& path, const Node&)>& visit) const;

  const Task& task_;
  FileIndex& index_;
  Nodes nodes_;
  std::map<std::string, std::shared_ptr<const Tree>> trees_;
};

}  // namespace hawk::cluster
