#include "modules/cluster/slots.hpp"

#include <fcntl.h>

#include "database/file_lock.hpp"
#include "util/ownership.hpp"

namespace hawk::cluster {

Slots::Slots(const std::string& file, unsigned count)
    : count_(count), file_(open_shared_file(file)) {}

Slots::Slot Slots::try_take() {
  const std::lock_guard lock(mutex_);
  for (unsigned index = 0; index < count_; ++index) {
    if (held_.contains(index)) continue;
    if (file_ && !set_lock(file_.get(), F_WRLCK, index) && (errno == EAGAIN || errno == EACCES))
      continue;
    held_.insert(index);
    return {this, [this, index](void*) {
              const std::lock_guard inner(mutex_);
              if (file_) set_lock(file_.get(), F_UNLCK, index);
              held_.erase(index);
            }};
  }
  return nullptr;
}

Fd open_shared_file(const std::string& path) {
  if (path.empty() || !make_shared_folder(parent_of(path))) return Fd();
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  give_to_folder_owner(path);
  return file;
}

}  // namespace hawk::cluster
