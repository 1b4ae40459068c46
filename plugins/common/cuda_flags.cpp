#include "plugins/common/cuda_flags.hpp"

#include "plugins/common/flag_reader.hpp"
#include "plugins/launch/nvidia_command.hpp"

namespace hawk::plugin::cuda {
namespace {

void read_nvcc_archs(const Host& host, const FlagReader& reader, const CommandLine& command) {
  Strings flags;
  const auto arch = command.value("-arch");
  if (!arch.empty()) flags.push_back("-arch=" + arch);
  for (const std::string name : {"-code", "-gencode"}) {
    for (const auto& value : command.values(name)) flags.push_back(join({name, value}, "="));
  }
  // The fallback adds the same PTX, and like nvcc it leaves that out of a device link.
  const bool is_as_fallback = flags.size() == 1 && arch.starts_with("sm_") &&
                              !arch.ends_with('a') && !arch.ends_with('f') &&
                              host.is_on("cuda.ptx_fallback");
  if (!flags.empty()) reader.imply("cuda.arch", is_as_fallback ? arch : join(flags, " "));
}

// `read_own` returns whether it has dealt with an option.
void read_flags(const Host& host, FlagReader& reader, const CommandLine& command,
                const std::function<bool(const Option&)>& read_own) {
  for (const Option& option : command.options) {
    if (is_listed(option.name, "-arch -code -gencode") || read_own(option)) continue;
    if (option.name != "-dlto") {
      reader.read_shared(option);
    } else if (host.text("cuda.emit") != "ltoir") {
      reader.imply("cuda.device_link", "lto");
    }
  }
}

// nvcc takes the compiler's folder too.
std::string host_compiler_in(const std::string& value) {
  const auto status = value.starts_with('/') ? status_of(value) : std::nullopt;
  return status && S_ISDIR(status->st_mode) ? value + "/g++" : value;
}

}  // namespace

void read_nvcc_flags(const Host& host, hawk_flags* flags) {
  FlagReader reader(flags);
  auto command = parse_nvidia_command(reader.argv(), reader.word_reader());
  reader.read_level(command);
  reader.read_standard(command);
  if (command.has({"-ccbin"})) {
    reader.imply("nvcc.host_compiler", host_compiler_in(command.value("-ccbin")));
  }
  read_nvcc_archs(host, reader, command);
  // hawk runs the archs side by side by itself, and keeps to the setting `jobs`.
  read_flags(host, reader, command,
             [](const Option& option) { return is_listed(option.name, "-ccbin -t"); });
}

void read_nvrtc_flags(const Host& host, hawk_flags* flags) {
  FlagReader reader(flags);
  auto command = parse_nvidia_command(reader.argv(), reader.word_reader());
  reader.read_standard(command);
  // NVRTC's -arch names one image.
  if (command.has({"-code", "-gencode"})) {
    read_nvcc_archs(host, reader, command);
  } else if (command.has({"-arch"})) {
    reader.imply("cuda.arch", command.value("-arch"));
  }
  read_flags(host, reader, command, [&](const Option& option) {
    // NVRTC's own precompiled header would be thrown away with the work folder.
    if (is_listed(option.name, "-pch --pch")) reader.imply("precompiled_headers", "always");
    if (starts_as_listed(option.name, "-pch --pch")) return true;
    // It may name a header from memory.
    if (option.name == "-include") reader.keep(option);
    return option.name == "-include";
  });
}

}  // namespace hawk::plugin::cuda
