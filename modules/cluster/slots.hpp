#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "util/files.hpp"

namespace hawk::cluster {

/// Caps something over all of a machine's processes, since each command of a build is one. It is
/// safe from several threads.
class Slots {
 public:
  /// A slot is free again once this has gone, or its process has. It must not outlive the Slots.
  using Slot = std::shared_ptr<void>;

  /// Each slot is a lock on one byte of the file. Without a file, only this object's slots count.
  Slots(const std::string& file, unsigned count);

  /// Returns null if all are taken.
  Slot try_take();

 private:
  const unsigned count_;
  Fd file_;
  std::mutex mutex_;
  std::set<unsigned> held_;
};

/// Opens a file that the users of a cache share, and makes it and its folder if need be.
Fd open_shared_file(const std::string& path);

}  // namespace hawk::cluster
