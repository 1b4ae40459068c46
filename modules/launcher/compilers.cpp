#include "modules/launcher/compilers.hpp"

#include "exec/installation.hpp"
#include "modules/launcher/protocol.h"

namespace hawk::launcher {
namespace {

// A script that is named like a compiler may run hawk, which must then not find that script.
constexpr const char* scripts_variable = "_HAWK_SCRIPTS";

bool is_usable(const std::string& path, const SystemView& system) {
  const auto status = system.status(path);
  if (!status || status->type != FileStatus::regular) return false;
  if (!system.unrecorded_files().is_executable(path)) return false;
  const auto real = system.real_path(path);
  return real != own_file() && !contains({"hawk", "ccache", "sccache"}, name_of(real)) &&
         !contains(split(system.variable(scripts_variable), "\n"), real);
}

}  // namespace

std::string without_own_prefix(const std::string& program) {
  constexpr std::string_view prefix = "hawk-";
  const auto name = name_of(program);
  return name.starts_with(prefix) ? name.substr(prefix.size()) : program;
}

bool is_compiler_of(const Plugin& plugin, const std::string& program) {
  return std::ranges::any_of(to_strings(plugin.launcher.compilers), [&](const std::string& name) {
    return hawk_is_compiler(program.c_str(), name.data(), name.size());
  });
}

std::string find_compiler(const std::string& program, const SystemView& system) {
  if (holds(program, "/")) {
    auto path = absolute_path(program, system.cwd());
    if (is_usable(path, system)) return path;
    if (system.find_program(path).empty()) return {};
  }
  // An empty item means the working directory. With no PATH, the C library looks in these two.
  const std::string folders(system.find_variable("PATH").value_or("/bin:/usr/bin"));
  for (const auto& folder : split(replace_all(":" + folders + ":", "::", ":.:"), ":")) {
    auto path = absolute_path(name_of(program), absolute_path(folder, system.cwd()));
    if (is_usable(path, system)) return path;
  }
  return {};
}

Variables variables_for(const std::string& compiler, const Environment& environment) {
  Variables variables(environment.variables.begin(), environment.variables.end());
  if (const auto preloads = variables.find("LD_PRELOAD"); preloads != variables.end()) {
    auto files = split(preloads->second, ": ");
    std::erase_if(files, [](const auto& file) { return name_of(file) == HAWK_INTERPOSER_FILE; });
    preloads->second = join(files, ":");
    if (files.empty()) variables.erase(preloads);
  }
  if (read_start(compiler).starts_with("#!")) {
    variables[scripts_variable] += real_path(compiler) + "\n";
  }
  return variables;
}

}  // namespace hawk::launcher
