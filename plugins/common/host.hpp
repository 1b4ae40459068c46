// The C ABI in C++ dress. Inside a plugin a failure is an exception, which `operation` turns back
// into a call of fail().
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

/// A failure that is some setting's fault.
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

/// hawk's services.
class Host {
 public:
  explicit Host(hawk_call* call) : call_(call) {}

  Strings list(const std::string& setting) const;
  /// Empty if it has no value.
  std::string text(const std::string& setting) const;
  bool is_on(const std::string& setting) const { return text(setting) == "true"; }
  std::optional<std::string> variable_if_set(const char* name) const;
  std::string variable(const char* name) const { return variable_if_set(name).value_or(""); }
  /// Empty if there is none.
  std::string find_program(const std::string& name) const;
  /// The absolute path of a file in the work folder.
  std::string work_file(std::string_view name) const;

  Reply run(const Strings& argv, const Strings& environment = {}, std::uint32_t flags = 0) const;
  /// Asks the toolchain something, at most once. Throws a toolchain error if it cannot answer.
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

  /// The service prepare(). `make` gets the fixed defines, and says whether it made the file.
  std::optional<Strings> prepare(const std::string& key, const char* file,
                                 std::function<bool(const Strings&)> make) const;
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
  /// What a tool wrote to the work folder. Throws a compile error if it did not.
  std::string read_output(const std::string& file) const;

  /// Reports the exception that is being handled.
  void fail_with_current() const noexcept;

 private:
  hawk_call* call_;
};

/// `function`, which takes a Host first, as an operation of the C ABI.
template <auto function, class... Arguments>
void operation(hawk_call* call, Arguments... arguments) noexcept {
  const Host host(call);
  try {
    function(host, arguments...);
  } catch (...) {
    host.fail_with_current();
  }
}

/// The same for an operation that runs on hits. It names each path that it looks at to hawk.
template <auto function, class... Arguments>
void hit_operation(hawk_call* call, Arguments... arguments) noexcept {
  const Onlooker onlooker([call](const std::string& path, Look look) {
    Host(call).depend(look == Look::listing ? path + "/" : path);
  });
  operation<function>(call, arguments...);
}

/// The bytes of the blob with this name. Throws if there is none.
std::string_view find_blob(const hawk_join& join, std::string_view name);
/// A file in the folder beside this plugin.
std::string helper_path(std::string_view name);

/// Appends to a command line.
Strings& operator+=(Strings& words, const Strings& more);

}  // namespace hawk::plugin
