#include "plugins/common/jit_link_main.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

namespace hawk::plugin::cuda {
namespace {

// These come from nvJitLink.h, so that hawk builds without that header.
using Handle = struct OpaqueLink*;
constexpr int unrecognized_option = 1, any_input = 10;

void* library = nullptr;
Handle handle = nullptr;

[[noreturn]] void quit(JitLinkStatus status, const std::string& why) {
  std::puts(why.c_str());
  std::exit(status);
}

template <class... Arguments>
int call(const std::string& name, Arguments... arguments) {
  void* function = ::dlsym(library, ("nvJitLink" + name).c_str());
  // Early versions export only names with a version suffix.
  if (!function) function = ::dlsym(library, ("__nvJitLink" + name + "_12_0").c_str());
  if (!function) quit(jit_link_broken, "it has no nvJitLink" + name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

std::string output(const std::string& what) {
  std::size_t size = 0;
  if (!handle || call("Get" + what + "Size", handle, &size) != 0 || size == 0) return {};
  std::string bytes(size, '\0');
  call("Get" + what, handle, bytes.data());
  return bytes;
}

std::string logs() {
  std::string text;
  for (const char* name : {"InfoLog", "ErrorLog"}) {
    const auto log = output(name);
    text.append(log, 0, log.find('\0'));
  }
  return text;
}

std::string read_input(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (!file) quit(jit_link_failed, "error: cannot find '" + path + "'");
  std::string bytes, block(1 << 16, '\0');
  while (const auto got = std::fread(block.data(), 1, block.size(), file))
    bytes.append(block, 0, got);
  std::fclose(file);
  return bytes;
}

// nvJitLink's own cache would start the driver and lose the log, so it is turned off. Older
// versions have no cache, and reject the option.
void create(std::span<char*> given) {
  std::vector<const char*> options(given.begin(), given.end());
  options.push_back("-no-cache");
  auto count = static_cast<std::uint32_t>(options.size());
  int status = call("Create", &handle, count, options.data());
  if (status == unrecognized_option) status = call("Create", &handle, --count, options.data());
  if (status == unrecognized_option) quit(jit_link_option_refused, logs());
  if (status != 0)
    quit(jit_link_broken, "nvJitLinkCreate gave " + std::to_string(status) + "\n" + logs());
}

void link(std::span<char*> files, std::span<char*> options) {
  create(options);
  for (const char* file : files) {
    // The bytes are leaked because nvJitLink may keep pointers into them. A refused input must end
    // the link here, because nvJitLink would continue without it.
    const auto& bytes = *new std::string(read_input(file));
    if (call("AddData", handle, any_input, bytes.c_str(), bytes.size(), file) == 0) continue;
    if (logs().find("unsupported input type") != std::string::npos) {
      quit(jit_link_broken, "it is older than 12.4");
    }
    quit(jit_link_failed, "error: '" + std::string(file) + "' has no code that can be linked for " +
                              std::string(options.front()).substr(sizeof "-arch") + "\n" + logs());
  }
  if (call("Complete", handle) != 0) quit(jit_link_failed, logs());
  std::fputs(logs().c_str(), stdout);

  const auto bytes =
      output(options.back() == std::string_view("-ptx") ? "LinkedPtx" : "LinkedCubin");
  std::FILE* file = std::fopen(jit_link_output, "w");
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() ||
      std::fclose(file) != 0) {
    std::perror("error: cannot write the output");
    std::exit(jit_link_failed);
  }
}

}  // namespace
}  // namespace hawk::plugin::cuda

int main(int argc, char** argv) {
  using namespace hawk::plugin::cuda;
  if (argc < 4) return jit_link_broken;
  library = ::dlopen(argv[1], RTLD_NOW);
  if (!library) quit(jit_link_broken, ::dlerror());
  char** options = argv + 3 + std::strtol(argv[2], nullptr, 10);
  link({argv + 3, options}, {options, argv + argc});
}
