#pragma once

#include <bit>

#include "hawk/tune.hpp"
#include "python/native/support.hpp"

namespace hawk::python {

/// The keyword arguments of a kernel call.
struct LaunchOptions {
  Launch launch{};
  LaunchAttributes attributes{};
  /// If this is unset, the arrays' library chooses the stream.
  std::optional<std::uintptr_t> stream{};
};

/// Converts Python objects to a kernel's arguments. The arrays' memory stays valid, and does not
/// move, while this object lives.
class Arguments {
 public:
  /// Throws a usage error that says which argument cannot be passed.
  Arguments(nb::handle tuple, std::optional<std::uintptr_t> stream);

  std::span<const Argument> all() const { return all_; }
  /// Returns the caller's stream, or else the current stream of the first GPU array's library.
  void* stream() const { return std::bit_cast<void*>(stream_.value_or(0)); }

 private:
  // Keeps one argument's buffer or capsule alive. A Holder must not move once it is filled in.
  struct Holder {
    Holder() = default;
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder() { PyBuffer_Release(&buffer); }

    Py_buffer buffer{};
    nb::object capsule;
  };

  Argument convert(nb::handle object, Holder& holder);
  /// Returns nullopt if the object should be read through the buffer protocol instead.
  std::optional<Argument> by_dlpack(nb::handle object, Holder& holder);

  std::unique_ptr<Holder[]> holders_;
  std::vector<Argument> all_;
  std::optional<std::uintptr_t> stream_;
};

/// A constraint that calls a Python function with a config, or none for None. It can be called
/// without the GIL, but does not keep the function alive.
std::function<bool(const Config&)> constraint_of(nb::handle function);

}  // namespace hawk::python
