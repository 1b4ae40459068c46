// C++ wrappers for the part of the plugin ABI that wraps a compiler's own command line.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The fields of a hawk_reading.
struct Reading {
  std::string pass_through{};
  Strings argv{}, key{}, sources{};
  std::string output{};
  std::uint32_t uses = 0;
  Strings movable_folders{};
};

using IsUnwanted = std::function<bool()>;
/// Gives the words in a file of flags. Throws if it cannot be read.
using WordReader = std::function<Strings(const std::string& path)>;

/// The services of a hawk_launch. Any exception in run_steps() makes hawk run the command whole.
class Launch {
 public:
  explicit Launch(hawk_launch* launch) : launch_(launch) {}

  Strings argv() const { return to_strings(launch_->argv); }
  std::string cwd() const { return launch_->cwd; }
  /// The absolute path of a file that the command names.
  std::string path(std::string_view given) const { return absolute_path(given, cwd()); }
  WordReader word_reader() const;
  std::string relative_path(const std::string& path) const {
    return launch_->relative_path(launch_, path.c_str());
  }
  void set_reading(const Reading& reading) const;

  std::string folder() const { return launch_->folder; }
  /// The path of a file in that folder.
  std::string file(std::string_view name) const { return path_under(folder(), name); }
  /// Throws if the tool does not run to its end.
  const hawk_step& run(const Strings& argv, const Strings& environment = {},
                       IsUnwanted is_unwanted = {}, std::uint32_t flags = 0) const;
  /// Like run(), for a tool that does no work and so is not worth sending to a worker.
  const hawk_step& ask(const Strings& argv, const Strings& environment = {},
                       IsUnwanted is_unwanted = {}) const {
    return run(argv, environment, std::move(is_unwanted), HAWK_RUN_QUESTION);
  }
  const hawk_step* find(const Strings& key) const;
  /// Throws if it cannot.
  const hawk_step& restore(const hawk_step* step) const;
  void store(const hawk_step& step, const Strings& key, const Strings& covered) const;
  void print(const char* out, const char* err) const { launch_->print(launch_, out, err); }
  /// Whether the file is now in the folder. `make` returns whether it made it.
  bool prepare(const std::string& key, const char* file, std::function<bool()> make) const;
  void decline_to_prepare(const std::string& why) const;
  void free_folders() const { launch_->free_folders(launch_); }

 private:
  hawk_launch* launch_;
};

/// Whether the watch cannot see into the file, or what comes through it cannot be read twice.
bool is_stream(const std::string& path);
/// Ends an attempt at steps, unless the condition holds.
void expect(bool is_understood);
inline bool is_silent(const hawk_step& step) {
  return !step.out[0] && !step.err[0];
}
/// Reads a file that a step wrote or read.
std::string read_step_file(const std::string& path);

/// Adapts a function to hawk_launcher.read.
template <auto function>
void read_operation(hawk_launch* given) noexcept {
  const Launch launch(given);
  try {
    if (const std::optional<Reading> reading = function(launch)) launch.set_reading(*reading);
  } catch (const std::exception&) {
    const hawk_reading unreadable{
        sizeof unreadable, "unreadable-options", nullptr, nullptr, nullptr, nullptr, 0, nullptr};
    given->set_reading(given, &unreadable);
  }
}

/// Adapts a function to hawk_launcher.run_steps.
template <auto function>
int steps_operation(hawk_launch* given) noexcept {
  try {
    return function(Launch(given));
  } catch (const std::exception&) {
    return -1;
  }
}

}  // namespace hawk::plugin
