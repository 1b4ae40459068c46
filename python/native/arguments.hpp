#pragma once

#include <bit>

#include "hawk/runtime.hpp"
#include "python/native/support.hpp"

namespace hawk::python {

/// A call's keywords.
struct LaunchOptions {
  Launch launch{};
  std::optional<std::uintptr_t> stream{};  ///< Without one, the arrays' library has the say.
};

/// Python objects as a kernel's arguments. The arrays' memory stays put while this lives.
class Arguments {
 public:
  /// Throws a usage error that says which one is unfit.
  Arguments(nb::handle tuple, std::optional<std::uintptr_t> stream);

  std::span<const Argument> all() const { return all_; }
  /// The given one, else the current one of the first GPU array's library.
  void* stream() const { return std::bit_cast<void*>(stream_.value_or(0)); }

 private:
  // It must not move once it is filled in.
  struct Holder {
    Holder() = default;
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder() { PyBuffer_Release(&buffer); }

    Py_buffer buffer{};
    nb::object capsule;
  };

  Argument convert(nb::handle object, Holder& holder);
  /// Empty if the buffer protocol should serve it.
  std::optional<Array> by_dlpack(nb::handle object, Holder& holder);

  std::unique_ptr<Holder[]> holders_;
  std::vector<Argument> all_;
  std::optional<std::uintptr_t> stream_;
};

}  // namespace hawk::python
