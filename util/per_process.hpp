#pragma once

#include <unistd.h>

#include <atomic>

namespace hawk {

/// Holds one T for each process. A forked child gets a new T. It neither uses nor destroys the
/// parent's, whose mutexes may be locked and whose handles the child must not close.
template <class T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    const Slot* slot = slot_.load();
    if (slot && slot->owner == ::getpid()) delete slot;
  }

  T& get() {
    Slot* slot = slot_.load();
    if (slot && slot->owner == ::getpid()) return slot->value;
    auto* fresh = new Slot{.owner = ::getpid(), .inherited = slot};
    if (slot_.compare_exchange_strong(slot, fresh)) return fresh->value;
    delete fresh;
    return slot->value;
  }

 private:
  struct Slot {
    pid_t owner;
    Slot* inherited;
    T value{};
  };
  std::atomic<Slot*> slot_{nullptr};
};

}  // namespace hawk
