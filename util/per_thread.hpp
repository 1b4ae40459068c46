#pragma once

#include <pthread.h>

namespace hawk {

/// This thread's one T. Unlike a thread_local one, it is still there for atexit handlers
/// and static destructors, and is made anew for a thread's own destructors.
template <class T>
T& per_thread() {
  thread_local T* own = nullptr;
  if (own) return *own;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* value) {
      own = nullptr;
      delete static_cast<T*>(value);
    });
    return made;
  }();
  own = new T();
  ::pthread_setspecific(key, own);
  return *own;
}

}  // namespace hawk
