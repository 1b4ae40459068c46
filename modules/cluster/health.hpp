#pragma once

#include <array>
#include <mutex>

#include "util/files.hpp"

namespace hawk::cluster {

/// Whether a cluster is worth trying. A machine's processes share this through a file, so that not
/// every command of a build has to wait for a dead one. It is safe from several threads.
class Health {
 public:
  /// Without a file, it lasts only as long as this object.
  explicit Health(const std::string& file);

  /// What has made the cluster be left alone for now. It is empty if nothing has.
  std::string problem();
  /// A few faults in a row begin a pause, and so does a single one that `is_grave`. Returns whether
  /// this is the first in the row. An hour with no fault ends a row.
  bool note_fault(std::string_view problem, bool is_grave);
  void note_success();

 private:
  // The file has these bytes. It takes no lock, as a lost update only costs one more try.
  struct State {
    std::uint64_t faults_in_a_row = 0, paused_since_ns = 0, last_fault_ns = 0;
    std::array<char, 488> problem{};
  };

  void load();
  void save() const;

  const Fd file_;
  std::mutex mutex_;
  State state_;
};

}  // namespace hawk::cluster
