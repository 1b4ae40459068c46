#pragma once

#include <optional>

#include "hawk/error.hpp"

namespace hawk {

/// Runs a service that a plugin called. No exception may cross into a plugin, so the first one is
/// kept in `failure`, to be thrown once the plugin has returned.
template <class Result, class Service>
Result keeping_first_failure(std::optional<Error>& failure, Result on_failure,
                             const Service& service) noexcept {
  try {
    return service();
  } catch (const Error& error) {
    if (!failure) failure = error;
  } catch (const std::exception& error) {
    if (!failure) failure = Error(ErrorKind::toolchain, error.what());
  }
  return on_failure;
}

}  // namespace hawk
