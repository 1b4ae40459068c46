#pragma once

#include "modules/cluster/protocol.hpp"

namespace hawk::cluster {

/// The type of the records in which a worker keeps what it was sent, and a client its trees.
inline constexpr char sent_type = 'w';

/// The headers and sources in a folder and its subfolders.
struct Tree {
  Nodes nodes;
  std::string encoded;
  Digest digest;
};

/// What one call knows of the files that it sends. It trusts their stamps and lists each folder
/// once, since results are checked against the files themselves. It is safe from several threads.
class FileIndex {
 public:
  /// Returns nullopt if the file cannot be read.
  std::optional<Node> file(const std::string& path, const struct stat& status);
  std::shared_ptr<const Tree> tree(const std::string& folder, LocalCache& cache);
  /// Call this for a path that has turned out to be other than the index says.
  void forget(const std::string& path);

  /// Gives inputs the stamps under which an earlier check found their content.
  void add_checked_stamps(InputSet& set);
  void note_checked(const InputSet& set, InputChecker& checker);

 private:
  Nodes scan(const std::string& folder, const Nodes& earlier);

  std::recursive_mutex mutex_;
  Nodes files_, checked_;
  std::map<std::string, std::shared_ptr<const Tree>> trees_;
  std::set<std::string> doubted_;
};

}  // namespace hawk::cluster
