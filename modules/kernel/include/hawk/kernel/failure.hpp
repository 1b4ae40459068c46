// How a kernel stops, and what the host is told of it.
#pragma once

#include "hawk/kernel/base.hpp"

namespace hawk {
namespace detail {

/// What leaves a host kernel that fails.
struct Fault {
  const char* reason;
  int line = 0;                   ///< The line of the source, or 0.
  const char* subject = nullptr;  ///< What the value did not fit, if that has a name.
  bool has_value = false;
  long long value = 0;
  long long length = -1;  ///< It is set if the value is an index.
  long long sample = 0;
};

#if HAWK_ON_GPU && !defined(__HIP__)
HAWK_FUNCTION void raise(const Fault&) {
  __trap();
}
#elif HAWK_ON_GPU || !defined(__cpp_exceptions)
HAWK_FUNCTION void raise(const Fault&) {
  __builtin_trap();
}
#else
[[noreturn]] __attribute__((noinline, cold)) inline void raise(const Fault& fault) {
  throw Fault(fault);
}
#endif

HAWK_FUNCTION bool is_within(long long index, long long length) {
  return static_cast<unsigned long long>(index) < static_cast<unsigned long long>(length);
}

HAWK_FUNCTION void refuse_index(long long index, long long length, const char* subject = nullptr,
                                int line = 0) {
  raise({"an index is out of range", line, subject, true, index, length});
}

HAWK_FUNCTION long long checked_index(long long index, long long length) {
  if (!is_within(index, length)) refuse_index(index, length);
  return index;
}

/// Text without the standard library. What does not fit is cut off.
template <int Capacity>
struct Text {
  char characters[Capacity] = {};
  int length = 0;

  HAWK_DETAIL_CONSTANT Text& add(char character) {
    if (length + 1 < Capacity) characters[length++] = character;
    return *this;
  }
  HAWK_DETAIL_CONSTANT Text& add(const char* text) {
    while (*text) add(*text++);
    return *this;
  }
  /// A space goes before it.
  HAWK_DETAIL_CONSTANT Text& add_number(long long number) {
    add(number < 0 ? " -" : " ");
    const unsigned long long size = number < 0 ? 0ULL - number : number;
    unsigned long long unit = 1;
    while (size / unit >= 10) unit *= 10;
    for (; unit > 0; unit /= 10) add(static_cast<char>('0' + (size / unit % 10)));
    return *this;
  }
};

#if !HAWK_ON_GPU
namespace {

/// The text lasts until this thread's next failure.
[[maybe_unused]] __attribute__((noinline, cold)) const char* message_of(const Fault& fault) {
  static thread_local Text<1024> text;
  text = {};
  text.add(fault.reason);
  if (fault.has_value) text.add(":").add_number(fault.value);
  if (fault.subject) text.add(" for ").add(fault.subject);
  if (fault.length >= 0) {
    text.add(fault.subject ? ", whose length is" : " for a length of").add_number(fault.length);
  }
  text.add(" (sample").add_number(fault.sample);
  if (fault.line != 0) text.add(", line").add_number(fault.line);
  return text.add(")").characters;
}

}  // namespace
#endif

}  // namespace detail

/// Stops the kernel. On the host the call fails with the reason, a literal; a GPU traps.
HAWK_FUNCTION void fail(const char* reason) {
  detail::raise({reason});
}

}  // namespace hawk
