#include "exec/installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "util/files.hpp"

namespace hawk::inline exec {
namespace {

constexpr const char* watcher_in_home = "/core/hawk-watch.so";

std::string find_own_file() {
  Dl_info info{};
  link_map* module = nullptr;
  ::dladdr1(watcher_in_home, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  if (module && module->l_name[0]) return real_path(module->l_name);
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

}  // namespace

const std::string& own_file() {
  static const auto* const file = new std::string(find_own_file());
  return *file;
}

const std::string& home() {
  static const auto* const dir = [] {
    // The candidates suit, in order: an installed program, the installed library, a wheel's module,
    // and a file that is one or two folders deep in a build folder or in the home itself.
    const auto own = parent_of(own_file()), above = parent_of(own);
    const auto installed = std::filesystem::path(own) / HAWK_HOME_FROM_BINDIR;
    const Strings places = {installed.lexically_normal(), own + "/hawk", own + "/_home", above,
                            parent_of(above)};
    for (const auto& place : places) {
      if (status_of(place + watcher_in_home)) return new std::string(place);
    }
    return new std::string(places[holds(own_file().substr(own.size()), ".so") ? 1 : 0]);
  }();
  return *dir;
}

std::string command_path() {
  const auto in_home = home() + "/cli/hawk";
  return status_of(in_home) ? in_home : real_path(home() + "/" HAWK_BINDIR_FROM_HOME "/hawk");
}

const std::string& watcher_path() {
  static const auto* const path = new std::string(home() + watcher_in_home);
  return *path;
}

}  // namespace hawk::inline exec
