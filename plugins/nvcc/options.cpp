#include "plugins/nvcc/options.hpp"

#include <algorithm>

#include "plugins/launch/gcc_command.hpp"

namespace hawk::plugin::nvcc {
namespace {

Strings words_of_variable(const char* name) {
  const char* value = std::getenv(name);
  const auto words = split_words(value ? value : "");
  expect(words.has_value());
  return words.value_or(Strings());
}

// The flags that an option hands to the host compiler.
Strings host_flags_of(const Option& option) {
  if (option.name == "-Xcompiler") return split(option.value, ", \"'\\");
  return option.name.empty() || is_nvccs_own(option.name) ? Strings() : Strings{option.name};
}

std::string why_nvcc_passes(const std::string& name) {
  if (is_listed(name, "-E -M -MM -fdevice-syntax-only -clean")) return "no-compile";
  if (is_listed(name, "-h -V -dryrun -code-ls -arch-ls")) return "query";
  if (is_listed(name, "-v -time -fdevice-time-trace")) return "report";
  if (is_listed(name, "-keep -save-temps -objtemp")) return "keeps-temporaries";
  return name == "-run" ? "runs-a-program" : "";
}

}  // namespace

CommandLine parse_with_variables(const Launch& launch, Strings argv) {
  const auto first = words_of_variable("NVCC_PREPEND_FLAGS");
  argv.insert(argv.begin() + 1, first.begin(), first.end());
  return parse_nvidia_command(argv += words_of_variable("NVCC_APPEND_FLAGS"), launch.word_reader());
}

Reading read_command(const Launch& launch) {
  const auto command = parse_with_variables(launch, launch.argv());
  // The internal names of device code are made from the source's path. Only a JIT library's
  // command, whose path is new each time, can do with those of another folder.
  const auto inputs = command.inputs();
  const bool is_movable = command.has({"-cubin", "-ptx", "-fatbin"}) && inputs.size() == 1 &&
                          inputs.front().starts_with('/') && is_shown_by_dry_run(command) &&
                          !is_script_with_own_work(command.compiler);
  Reading reading = start_reading(launch, parse_nvidia_command(launch.argv(), launch.word_reader()),
                                  "-I -isystem -include", is_movable);
  // The output's folder goes before its name.
  if (command.has({"-odir"})) reading.output.clear();
  for (const Option& option : command.options) {
    const auto note = [&](const std::string& reason) {
      if (!reason.empty()) reading.pass_through = reason;
    };
    note(why_nvcc_passes(option.name));
    // nvcc's shell would run the command in it.
    if (holds(option.value, "`") || holds(option.value, "$(")) note("unsupported-option");
    for (const auto& flag : host_flags_of(option)) {
      note(why_pass_through(flag));
      // A response file may hold any flag.
      const bool is_unread = flag.starts_with('@');
      reading.uses |= uses_of_flag(flag) | (is_unread ? HAWK_USES_CPU : 0);
      if (is_debug_flag(flag) || is_unread) reading.uses |= HAWK_USES_FOLDER;
    }
    // The names in relocatable code are made from the source's path, and must differ in a link.
    if (is_listed(option.name, "-g -G -lineinfo -dc -dlto -lto -ltoir") ||
        (option.name == "-rdc" && option.value != "false")) {
      reading.uses |= HAWK_USES_FOLDER;
    }
    // ptxas notes the time and size of each file that it has line information for.
    if (is_listed(option.name, "-G -lineinfo")) reading.uses |= HAWK_USES_FILE_TIMES;
    if (option.name == "-arch" && option.value == "native") reading.uses |= HAWK_USES_DEVICES;
  }
  return reading;
}

bool is_shown_by_dry_run(const CommandLine& command) {
  return std::ranges::all_of(command.options, [](const Option& option) {
    // Only a unit of a build comes here with -keep.
    const auto& name = option.name;
    if (name.empty() || is_plain_nvcc_flag(name) || name == "-keep") return true;
    return !is_nvccs_own(name) && is_plain_flag(name);
  });
}

}  // namespace hawk::plugin::nvcc
