// Routes options that name no target, such as an arch, to the targets that they are meant for.
#pragma once

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk {

/// The options as the user gave them. An item may start with TARGET=.
struct Choices {
  Strings targets{}, archs{}, plugins{}, emits{}, flags{};
  bool is_linked = false;  ///< The request has a name, but is not a project's kernel.
  /// How the user names archs and targets, for messages.
  const char* arch_option = "--arch";
  const char* target_option = "--target";
};

/// Returns the project's kernels that are named `input`, at most one per target. If there are none,
/// `input` is treated as a source file.
std::vector<Request> requests_for(const std::string& input, const std::vector<Request>& kernels);

/// Settles the requests' targets, and returns the other choices as settings. With `remember`, the
/// answer is kept in the cache, so that a hit need not load the plugins to ask them.
Settings route(const Choices& choices, const Context& context, std::vector<Request>& requests,
               std::vector<Warning>& warnings, bool remember);

}  // namespace hawk
