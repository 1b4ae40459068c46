// C++ wrappers for the plugin C ABI. Inside a plugin a failure is an exception, which `operation`
// turns back into a call of fail().
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hawk/plugin.h"
#include "hawk/result.hpp"
#include "util/files.hpp"

namespace hawk::plugin {

/// A failure that a particular setting caused.
struct SettingError : Error {
  SettingError(std::string name, const std::string& message, ErrorKind kind = ErrorKind::setting)
      : Error(kind, message), setting(std::move(name)) {}
  std::string setting;
};

/// A tool's exit status and what it printed.
struct Reply {
  int status = 0;
  std::string output;
};

/// The answer of find_toolchain().
struct Found {
  std::string version;
  Strings archs{}, files{}, roots{}, notes{};
};

/// The services that hawk offers a plugin during one call.
class Host {
 public:
  explicit Host(hawk_call* call) : call_(call) {}

  Strings list(const std::string& setting) const;
  /// Returns the setting's value, or "" if it has none.
  std::string text(const std::string& setting) const;
  bool is_on(const std::string& setting) const { return text(setting) == "true"; }
  std::optional<std::string> variable_if_set(const char* name) const;
  std::string variable(const char* name) const { return variable_if_set(name).value_or(""); }
  /// Returns the program's path, or "" if it is not found.
  std::string find_program(const std::string& name) const;
  /// The absolute path of a file in the work folder.
  std::string work_file(std::string_view name) const;

  Reply run(const Strings& argv, const Strings& environment = {}, std::uint32_t flags = 0) const;
  /// Runs a query of the toolchain, whose answer hawk remembers. Throws a toolchain error if the
  /// command fails.
  std::string ask(const Strings& argv, const Strings& environment = {},
                  std::uint32_t flags = 0) const;

  std::string version() const { return call_->toolchain->version; }
  Strings archs() const { return to_strings(call_->toolchain->archs); }
  Strings notes() const { return to_strings(call_->toolchain->notes); }

  void depend(const std::string& path) const { call_->depend(call_, path.c_str()); }
  void uncacheable(const char* reason) const { call_->uncacheable(call_, reason); }
  void log(const std::string& text) const { call_->log(call_, text.c_str()); }
  void warn(const char* name, const std::string& text) const {
    call_->warn(call_, name, text.c_str());
  }

  /// Calls the ABI's prepare(). `make` receives the fixed defines, and returns whether it made the
  /// file.
  std::optional<Strings> prepare(const std::string& key, const char* file,
                                 std::function<bool(const Strings&)> make) const;
  /// Tells hawk why the compile can use no prepared file.
  void decline_to_prepare(const std::string& why) const;
  /// Tells hawk that a prepared file was of no use.
  void do_without(const char* file) const { remove_tree(work_file(file)); }

  void set_toolchain(const Found& found) const;
  void rank_last() const {
    if (call_->size > offsetof(hawk_call, rank_last)) call_->rank_last(call_);
  }
  void add_arch(const std::string& arch) const { call_->add_arch(call_, arch.c_str()); }
  void add_unit(std::size_t source, const char* kind, const Strings& archs) const;
  void add_link() const { call_->add_link(call_); }
  void add_detail(const char* name, const std::string& value) const;
  void add_blob(const std::string& name, std::string_view bytes) const;
  void add_kernels(const std::vector<Kernel>& kernels) const;
  /// Reads a file that a tool wrote to the work folder. Throws a compile error if it is missing.
  std::string read_output(const std::string& file) const;

  /// Reports the exception that is being handled.
  void fail_with_current() const noexcept;

 private:
  hawk_call* call_;
};

/// Adapts `function`, whose first parameter is a Host, to an operation of the C ABI.
template <auto function, class... Arguments>
void operation(hawk_call* call, Arguments... arguments) noexcept {
  const Host host(call);
  try {
    function(host, arguments...);
  } catch (...) {
    host.fail_with_current();
  }
}

/// Like `operation`, for an operation that also runs on cache hits. It reports to hawk each path
/// that `function` looks up.
template <auto function, class... Arguments>
void hit_operation(hawk_call* call, Arguments... arguments) noexcept {
  const FileAccessObserver observer([call](const std::string& path, Lookup look) {
    Host(call).depend(look == Lookup::listing ? path + "/" : path);
  });
  operation<function>(call, arguments...);
}

/// The bytes of the blob with this name. Throws if there is none.
std::string_view find_blob(const hawk_join& join, std::string_view name);
/// Returns the path of a helper, which is in the folder that is named after this plugin.
std::string helper_path(std::string_view name);

/// Appends to a command line.
Strings& operator+=(Strings& words, const Strings& more);

}  // namespace hawk::plugin
