#include "plugins/common/libraries.hpp"

#include <algorithm>

#include "plugins/common/flags.hpp"
#include "plugins/common/paths.hpp"

namespace hawk::plugin {
namespace {

constexpr int newest_library_version = 20;

// The real folder behind a path that may start at one of hawk's links.
std::string lasting_folder(const Host& host, const std::string& folder) {
  if (folder.starts_with('/')) return folder;
  const auto link = folder.substr(0, folder.find('/', folder.find('/') + 1));
  return absolute_path(through_link(host, link) + folder.substr(link.size()), host.work_file(""));
}

}  // namespace

Libraries::Libraries(const Strings& flags) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const auto& flag = flags[i];
    const bool is_name = flag.starts_with("-l") && !contains({"-lineinfo", "-lto"}, flag);
    const bool is_long = is_flag(flag, "--library") || is_flag(flag, "--library-path");
    if (!is_name && !is_long && !flag.starts_with("-L")) {
      other_flags.push_back(flag);
      continue;
    }
    auto value = flag.substr(is_long ? std::min(flag.find('='), flag.size() - 1) + 1 : 2);
    if (value.empty() && i + 1 < flags.size()) value = flags[++i];
    if (is_name || is_flag(flag, "--library")) {
      names += split(value, ",");
    } else {
      folders.push_back(value);
    }
  }
}

std::string Libraries::find(const Host& host, const std::string& name, const Strings& endings,
                            const Strings& more_folders) const {
  Strings files, places = folders;
  for (const auto& ending : endings) {
    files.push_back(name.starts_with(':') ? name.substr(1) : "lib" + name + ending);
  }
  for (const auto& folder : places += more_folders) {
    for (const auto& file : files) {
      auto path = folder + "/" + file;
      host.depend(path);
      if (status_of(host.work_file(path))) return path;
    }
  }
  return {};
}

Strings run_path_options(const Host& host, const Strings& flags, const Strings& toolchain_folders) {
  const auto has_own = [](const auto& flag) {
    return holds(replace_all(flag, "-rpath-link", ""), "-rpath");
  };
  if (std::ranges::any_of(flags, has_own) || contains(flags, "-static") ||
      !host.variable("LD_RUN_PATH").empty()) {
    return {};
  }
  const Libraries libraries(flags);
  Strings options;
  for (const auto& name : libraries.names) {
    const auto file = libraries.find(host, name, {".so", ".a"}, toolchain_folders);
    // A stub stands in for a driver's library, and must never be loaded.
    if (file.empty() || file.ends_with(".a") || name_of(parent_of(file)) == "stubs") continue;
    const auto folder = lasting_folder(host, parent_of(file));
    // These characters are special to the loader or to the compiler drivers.
    if (folder.find_first_of(":,$") != std::string::npos ||
        path_below(folder, host.work_file(""))) {
      continue;
    }
    // Depending on the real path ties the result to the folder that its rpath names.
    host.depend(folder + "/" + name_of(file));
    add_unique(options, "-rpath=" + folder);
  }
  return options;
}

Strings with_versioned_names(const Host& host, Strings flags, const Strings& toolchain_folders) {
  const Libraries libraries(flags), toolchains({});
  Strings versions;
  for (int i = newest_library_version; i > 0; --i) versions.push_back(".so." + std::to_string(i));
  for (const auto& name : libraries.names) {
    if (!libraries.find(host, name, {".so", ".a"}, toolchain_folders).empty()) continue;
    const auto file = toolchains.find(host, name, versions, toolchain_folders);
    if (!file.empty()) std::ranges::replace(flags, "-l" + name, "-l:" + name_of(file));
  }
  return flags;
}

}  // namespace hawk::plugin
