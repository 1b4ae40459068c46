// Runs a compiler's own command line through the cache.
#pragma once

#include "modules/launcher/events.hpp"

namespace hawk::launcher {

/// A program to run in hawk's place.
struct Replacement {
  Strings argv, environment;  ///< The first word is its path.
};

struct Launched {
  Event event;
  /// If there is one, hawk has left the work to it, and the status and the streams mean nothing.
  std::optional<Replacement> replacement{};
  int status = 0;
  std::string out{}, err{};
  std::vector<Warning> warnings{};
};

/// The command was cancelled, or has met a limit or a refusal that the user has set.
struct Stopped : Error {
  explicit Stopped(const Error& cause) : Error(cause) {}
};

/// Does what the command would do, but for printing, and counts it. Returns nullopt if `argv[0]` is
/// no compiler. With `takes_any_program`, one that no plugin knows is passed through. Throws
/// Stopped, or an Error if a setting is bad or the compiler is missing.
std::optional<Launched> launch(const Context& context, const Strings& argv,
                               const BuildOptions& hooks = {}, bool takes_any_program = false);
/// Says what `launch` would do, and runs no compiler. A partial hit shows as a miss.
std::optional<Event> explain(const Context& context, const Strings& argv);

/// If hawk has been started by a compiler that it is watching, this is what to run instead.
std::optional<Replacement> nested_command(const Strings& argv);

/// The command from the plugin's hawk_launcher, or nothing if it has none.
Strings sample_command(const Context& context, const std::string& plugin);

}  // namespace hawk::launcher
