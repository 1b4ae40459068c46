#include "modules/launcher/interposing.hpp"

#include <unistd.h>

#include "exec/installation.hpp"
#include "exec/work_dir.hpp"
#include "modules/launcher/compilers.hpp"
#include "modules/launcher/protocol.h"

namespace hawk::launcher {
namespace {

constexpr const char* jit_folder = "/modules/jit_libraries";

// A list of paths cannot name one that holds a space or a colon.
std::string listable_path(const std::string& file) {
  if (file.find_first_of(" :") == std::string::npos) return file;
  const auto own = private_folder("/tmp");
  const auto link = own + "/" + short_hex(sha256(file)) + "/" + name_of(file);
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
  preloads.push_back(listable_path(interposer));
  Variables variables = {{"LD_PRELOAD", join(preloads, ":")}, {HAWK_PROGRAM_VARIABLE, own_file()}};
  variables[HAWK_JIT_VARIABLE] = home() + jit_folder + "/hawk-jit.so";
  const auto hooks = listable_path(home() + jit_folder + "/python");
  const auto python_path = session.system.variable("PYTHONPATH");
  variables["PYTHONPATH"] = python_path.starts_with(hooks)
                                ? python_path
                                : hooks + (python_path.empty() ? "" : ":" + python_path);
  // PyTorch would put any ccache on PATH before hawk, and take its stale hits.
  variables["TORCH_NO_COMPILER_WRAPPER"] = "1";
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

std::vector<LibraryStatus> jit_libraries(const Context& context) {
  Session session(context);
  const auto python = session.system.find_program("python3");
  if (python.empty()) return {};
  const Command command{{python, home() + jit_folder + "/python/_hawk_libraries.py"},
                        to_items(variables_for("", *session.environment)),
                        session.system.cwd()};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  const auto outcome = session.services.executor.run(command, {deadline, 0, {}});
  std::vector<LibraryStatus> libraries;
  for (const auto& line : split(outcome.output, "\n")) {
    const auto fields = split(line, "\t");
    if (fields.size() == 3) libraries.push_back({fields[0] == "ok", fields[1], fields[2]});
  }
  if (libraries.empty())
    libraries.push_back({false, "libraries", python + " has no JIT library that hawk knows"});
  return libraries;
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
