#pragma once

#include <dlfcn.h>
#include <link.h>

#include <functional>
#include <memory>
#include <string>

#include "hawk/error.hpp"

namespace hawk::runtime {

/// A loaded library whose functions return 0 or the number of an error.
class VendorLibrary {
 public:
  /// A function of the library. A missing function is an error only when it is called.
  template <class... Parameters>
  class Import {
   public:
    Import(const VendorLibrary* library, const char* name)
        : library_(*library),
          name_(name),
          address_(reinterpret_cast<int (*)(Parameters...)>(::dlsym(library->handle_, name))) {}

    explicit operator bool() const { return address_ != nullptr; }
    /// Calls the function and returns its status without checking it.
    int attempt(Parameters... arguments) const {
      if (address_) return address_(arguments...);
      throw Error(ErrorKind::toolchain,
                  std::string("the GPU's driver is too old to have ") + name_);
    }
    void operator()(Parameters... arguments) const { check(attempt(arguments...)); }
    void check(int status, std::string log = {}) const {
      if (status == 0) return;
      throw Error(ErrorKind::runtime, name_ + (" failed: " + library_.describe(status)),
                  std::move(log));
    }

   private:
    const VendorLibrary& library_;
    const char* name_;
    int (*address_)(Parameters...);
  };

  explicit VendorLibrary(void* handle) : handle_(handle) {}
  virtual ~VendorLibrary() = default;

 protected:
  void* symbol(const char* name) const { return ::dlsym(handle_, name); }

  std::string file() const {
    const link_map* loaded = nullptr;
    return ::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 ? loaded->l_name
                                                                                : "";
  }

  // A driver that lacks these two functions cannot capture either.
  int exchange_capture_mode_by(const char* name, int mode) const {
    if (const Import<int*> exchange(this, name); exchange) exchange.attempt(&mode);
    return mode;
  }
  bool is_capturing_by(const char* name, void* stream) const {
    // The default stream gives this error while a stream that it would wait for is captured.
    constexpr int implicit_capture = 906;
    const Import<void*, int*> ask(this, name);
    int status = 0;
    return ask && (ask.attempt(stream, &status) == implicit_capture || status != 0);
  }

  /// The names of the functions for events, which take the same parameters in CUDA and HIP.
  struct EventFunctions {
    const char *create, *record, *synchronize, *elapsed_time, *destroy;
  };

  double time_with_events(const EventFunctions& names, const std::function<void()>& enqueue) const {
    const auto make_event = [&] {
      void* event = nullptr;
      Import<void**, unsigned>(this, names.create)(&event, 0);
      const auto destroy = [&](void* each) { Import<void*>(this, names.destroy).attempt(each); };
      return std::shared_ptr<void>(event, destroy);
    };
    const auto start = make_event(), end = make_event();
    const Import<void*, void*> record(this, names.record);
    record(start.get(), nullptr);
    enqueue();
    record(end.get(), nullptr);
    Import<void*>(this, names.synchronize)(end.get());
    float milliseconds = 0;
    Import<float*, void*, void*>(this, names.elapsed_time)(&milliseconds, start.get(), end.get());
    return milliseconds / 1e3;
  }

 private:
  virtual std::string describe(int status) const = 0;

  void* handle_;
};

}  // namespace hawk::runtime
