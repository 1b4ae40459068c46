#pragma once

#include <cfenv>

namespace hawk::tensorcore {

/// Sets the default floating-point mode for a scope. The program may have turned on flushing of
/// subnormals, as PyTorch can and as -ffast-math libraries do.
class DefaultFloats {
 public:
  DefaultFloats(const DefaultFloats&) = delete;
  DefaultFloats& operator=(const DefaultFloats&) = delete;
#ifdef __x86_64__
  // <cfenv> would bring in libm, which slows the start of every command.
  DefaultFloats() { __builtin_ia32_ldmxcsr(0x1f80); }
  ~DefaultFloats() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  unsigned saved_ = __builtin_ia32_stmxcsr();
#else
  DefaultFloats() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloats() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace hawk::tensorcore
