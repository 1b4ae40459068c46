#include "plugins/common/cuda_flags.hpp"

#include "plugins/common/flag_reader.hpp"
#include "plugins/launch/nvidia_command.hpp"

namespace hawk::plugin::cuda {
namespace {

// Returns the images that `code` names. hawk compiles each for its own arch.
Strings images_of(const std::string& arch, std::string_view code, const std::string& setting) {
  const auto number_of = [](const std::string& name) { return name.substr(name.find('_') + 1); };
  auto images = split(code, ",[]\"\\");
  for (const auto& image : images) {
    if (number_of(image) == number_of(arch)) continue;
    throw SettingError(setting, "hawk cannot build " + image + " from the code for " + arch +
                                    "; name compute_" + number_of(image) + " as its arch");
  }
  return images;
}

void read_archs(const FlagReader& reader, const CommandLine& command, const std::string& setting) {
  Strings archs;
  if (command.has({"-code"})) {
    archs = images_of(command.value("-arch"), join(command.values("-code"), ","), setting);
  } else if (command.has({"-arch"})) {
    archs = {command.value("-arch")};
  }
  for (const auto& pair : command.values("-gencode")) {
    const auto code = pair.find(",code=");
    if (!pair.starts_with("arch=") || code == pair.npos) {
      throw SettingError(setting, quote(pair) + " is not like arch=compute_90,code=sm_90");
    }
    archs += images_of(pair.substr(5, code - 5), pair.substr(code + 6), setting);
  }
  if (!archs.empty()) reader.imply("cuda.arch", join(archs, ","));
}

// `read_own` returns whether it has dealt with an option.
void read_flags(const Host& host, FlagReader& reader, const CommandLine& command,
                const std::string& setting, const std::function<bool(const Option&)>& read_own) {
  read_archs(reader, command, setting);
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
  // hawk runs the archs side by side by itself, and keeps to the setting `jobs`.
  read_flags(host, reader, command, "nvcc.flags",
             [](const Option& option) { return is_listed(option.name, "-ccbin -t"); });
}

void read_nvrtc_flags(const Host& host, hawk_flags* flags) {
  FlagReader reader(flags);
  auto command = parse_nvidia_command(reader.argv(), reader.word_reader());
  reader.read_standard(command);
  read_flags(host, reader, command, "nvrtc.flags", [&](const Option& option) {
    // NVRTC's own precompiled header would be thrown away with the work folder.
    if (is_listed(option.name, "-pch --pch")) reader.imply("precompiled_headers", "always");
    if (starts_as_listed(option.name, "-pch --pch")) return true;
    // It may name a header from memory.
    if (option.name == "-include") reader.keep(option);
    return option.name == "-include";
  });
}

}  // namespace hawk::plugin::cuda
