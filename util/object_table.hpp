#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace hawk {

/// Holds one object of each type, so that code can keep state in an owner that does not know the
/// type. It is thread-safe.
class ObjectTable {
 public:
  /// The object is made on first use.
  template <class Object>
  Object& get() {
    const std::lock_guard lock(mutex_);
    auto& slot = objects_[typeid(Object)];
    if (!slot) slot = std::make_shared<Object>();
    return *static_cast<Object*>(slot.get());
  }

 private:
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> objects_;
};

}  // namespace hawk
