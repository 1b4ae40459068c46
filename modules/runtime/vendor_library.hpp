#pragma once

#include <dlfcn.h>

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

 private:
  virtual std::string describe(int status) const = 0;

  void* handle_;
};

}  // namespace hawk::runtime
