#pragma once

#include "modules/cluster/protocol.hpp"

namespace hawk::cluster {

/// A worker's copies of a client's files, as exec/watcher/mirror.h describes. It lasts from one job
/// to the next, so that only what differs is written again.
class Mirror {
 public:
  using Contents = std::function<std::optional<std::string>(const Digest&)>;

  explicit Mirror(const std::string& temp_dir);

  const std::string& root() const { return root_; }
  /// Where a tool finds the client's path on this machine.
  std::string locate(const std::string& path) const;

  /// Makes the mirror hold these files, folders and links, and nothing else. Returns the digests
  /// that `contents` lacks. Throws an input error.
  Strings arrange(Nodes wanted, const Contents& contents);
  /// Returns what has been made or changed since, as the blobs of a Reply. Throws an input error.
  std::vector<Blob> take_changes(const std::function<bool(const std::string& path)>& is_wanted);

 private:
  struct Placed {
    Node node;
    Stamp own_stamp{};
  };

  void place_file(const std::string& path, const Node& node, std::string_view bytes);
  void place_link(const std::string& path, const Node& node, const Nodes& wanted);

  const WorkDir folder_;
  const std::string root_ = folder_.path() + "/mirror";
  std::map<std::string, Placed> placed_;
};

}  // namespace hawk::cluster
