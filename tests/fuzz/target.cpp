// A libFuzzer target for each binary parser; the variable FUZZ_PARSER picks one. Damage must give
// an input error, and whatever is accepted must be fit to judge.
#include <cstdlib>
#include <map>

#include "gpu/read/cubin.hpp"
#include "gpu/read/scan.hpp"
#include "gpu/read/zip.hpp"
#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "gpu/run/occupancy.hpp"
#include "modules/inspect/short_names.hpp"
#include "modules/inspect/sizes.hpp"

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
    {"zip", {"PK"}},
};

void measure(const Contents& contents, const inspection::WheelOffset& wheel_offset) {
  if (inspection::total_of(inspection::shares_of(contents, wheel_offset)).stored < contents.bytes)
    std::abort();
  Strings names;
  for (const auto& kernel : contents.kernels) {
    names.push_back(kernel.name);
    const auto occupancy =
        kernel.arch.starts_with("sm_") ? occupancy_of(kernel, {.capability = 90}) : std::nullopt;
    if (occupancy && (occupancy->warps < 0 || occupancy->percent() > 100)) std::abort();
  }
  inspection::short_names(names, 16);
}

// A checksum is not verified, as no mutation would get past it.
void read_wheel(std::string_view bytes) {
  for (const auto& member : read_zip(bytes)) {
    ZipReader reader(member);
    const auto content = reader.start(member.bytes);
    if (reader.stored_before(content.size() / 2) > member.stored.size()) std::abort();
    if (is_scannable(content))
      measure(scan(content), [&](std::uint64_t offset) { return reader.stored_before(offset); });
  }
}

void inspect(std::string_view bytes) {
  static const auto devices = common_devices();
  if (is_zip(bytes)) return read_wheel(bytes);
  const auto contents =
      bytes.starts_with("\x28\xB5") ? scan(unpack_cubin_tables(bytes)) : scan(bytes);
  measure(contents, std::identity());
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
