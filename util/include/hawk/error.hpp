#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#if __cplusplus < 202002L || (defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI)
#error "hawk's C++ API needs C++20 and libstdc++'s default ABI; anything else can use <hawk/hawk.h>"
#endif

namespace hawk {

/// Why something failed.
enum class ErrorKind {
  compile,    ///< The compiler refused the source.
  timeout,    ///< A compiler ran past the time limit.
  check,      ///< A check of a finished result failed.
  usage,      ///< The request makes no sense.
  setting,    ///< A setting is unknown or has a bad value.
  input,      ///< A file or folder is missing, too large or unusable.
  toolchain,  ///< The compiler is missing or broken.
  cancelled,  ///< The caller asked to stop.
  runtime,    ///< A kernel, a device or its driver failed.
};

/// The kind's name, as in JSON.
std::string_view to_string(ErrorKind kind);

/// What hawk throws. `what()` names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string log = {})
      : std::runtime_error(message), kind_(kind), log_(std::move(log)) {}

  ErrorKind kind() const { return kind_; }
  /// What the compiler printed, if one ran.
  const std::string& log() const { return log_; }

 private:
  ErrorKind kind_;
  std::string log_;
};

/// Something worth knowing that did not stop the work. docs/command.md lists the names.
struct Warning {
  std::string name;
  std::string message;
};

}  // namespace hawk
