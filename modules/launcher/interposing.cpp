#include "modules/launcher/interposing.hpp"

#include <unistd.h>

#include "exec/installation.hpp"
#include "exec/work_dir.hpp"
#include "modules/launcher/compilers.hpp"
#include "modules/launcher/protocol.h"

namespace hawk::launcher {
namespace {

// LD_PRELOAD cannot name a path that holds a space or a colon.
std::string preloadable_path(const std::string& file) {
  if (file.find_first_of(" :") == std::string::npos) return file;
  const auto own = private_folder("/tmp");
  const auto link = own + "/" + short_hex(sha256(file)) + "/" HAWK_INTERPOSER_FILE;
  if (own.empty() || !make_folders(parent_of(link)) ||
      (::symlink(file.c_str(), link.c_str()) != 0 && errno != EEXIST)) {
    throw Error(ErrorKind::input, "cannot make a link to " + quote(file) + " in /tmp");
  }
  return link;
}

}  // namespace

std::map<std::string, std::string> interposing_variables(const Context& context) {
  Session session(context);
  const auto request = session.resolve({});
  const auto interposer = home() + "/modules/" HAWK_INTERPOSER_FILE;
  if (!status_of(interposer)) {
    throw Error(ErrorKind::toolchain,
                "hawk's file " + quote(interposer) + " is missing; reinstall");
  }
  // This leaves out the interposer of any hawk that is further out.
  auto preloads = split(variables_for("", *session.environment)["LD_PRELOAD"], ":");
  preloads.push_back(preloadable_path(interposer));
  Variables variables = {{"LD_PRELOAD", join(preloads, ":")}, {HAWK_PROGRAM_VARIABLE, own_file()}};
  for (const Plugin& plugin : request.plugins.plugins) {
    for (const auto& name : to_strings(plugin.launcher.compilers)) {
      variables[HAWK_COMPILERS_VARIABLE] += name + ":";
    }
  }
  // A path must lead to the same place from each of the build's folders.
  for (const auto& [name, value] : session.options.settings) {
    const auto found = request.settings.all.find(name);
    const auto type =
        found == request.settings.all.end() ? SettingType::text : found->second.spec->type;
    const bool is_path = type == SettingType::path || type == SettingType::paths;
    variables[SettingSpec{name}.variable()] =
        is_path ? join(found->second.items, ":") : value.text();
  }
  return variables;
}

RunLog::RunLog(const Context& context) {
  Session session(context);
  folder_ = std::make_unique<WorkDir>(session.resolve({}).temp_dir(session.system));
  write_file(path(), "");
}

RunLog::~RunLog() = default;

std::string RunLog::path() const {
  return folder_->path() + "/events";
}

}  // namespace hawk::launcher
