// A libFuzzer target for each binary parser; the variable FUZZ_PARSER picks one. Damage must give
// an input error, and whatever is accepted must be fit to judge.
#include <cstdlib>
#include <map>

#include "gpu/read/cubin.hpp"
#include "gpu/read/scan.hpp"
#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"

namespace hawk::gpu {
namespace {

// Each parser by the first bytes of its inputs.
const std::map<std::string, Strings> magics = {
    {"elf", {ELFMAG}},
    // A bare zstd frame is a large cubin, which no fatbin of a fuzzer's size could hold.
    {"fatbin", {"\x50\xED\x55\xBA", "\x28\xB5\x2F\xFD"}},
    {"bundle", {"__CLANG_OFFLOAD_BUNDLE__", "CCOB"}},
    {"archive", {"!<arch>\n", "!<thin>\n"}},
    {"ptx", {"/", ".version"}},
};

void inspect(std::string_view bytes) {
  static const auto devices = common_devices();
  const auto contents =
      bytes.starts_with("\x28\xB5") ? scan(unpack_cubin_tables(bytes)) : scan(bytes);
  for (const auto* device : {&devices.front(), &devices[devices.size() / 3], &devices.back()}) {
    const auto judgement = judge(contents.fatbins, device->arch, Driver("570"));
    if (judgement.reason.empty() ||
        judgement.image.empty() != (judgement.verdict == Judgement::none)) {
      std::abort();
    }
  }
}

}  // namespace
}  // namespace hawk::gpu

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const parser = std::getenv("FUZZ_PARSER");
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const auto& magic : hawk::gpu::magics.at(parser ? parser : "elf")) {
    if (!bytes.starts_with(magic)) continue;
    try {
      hawk::gpu::inspect(bytes);
    } catch (const hawk::Error& error) {
      if (error.kind() != hawk::ErrorKind::input) std::abort();
    }
    return 0;
  }
  return -1;
}
