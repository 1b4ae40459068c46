#pragma once

#include <pthread.h>

namespace hawk {

/// Returns this thread's instance of T. Unlike a thread_local object, it still exists in atexit
/// handlers and static destructors. It is created again if a destructor needs it at thread exit.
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
