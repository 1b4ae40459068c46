#include "modules/tune/upgrade.hpp"

#include <charconv>
#include <cstddef>
#include <cstring>

#include "gpu/elf.hpp"
#include "gpu/fatbin.hpp"

namespace hawk::tuning {
namespace {

// Each earlier version costs one cache look-up before a search.
constexpr std::size_t most_earlier_versions = 16;

// hawk 0.1 gave each cubin of a fatbin its ELF file's e_version, which before CUDA 13 is not 1.
std::string with_elf_versions(const std::string& fatbin) {
  std::string earlier = fatbin;
  std::string_view rest = fatbin;
  for (const auto& entry : gpu::read_fatbin(rest)) {
    if (!gpu::Elf::matches(entry.payload)) continue;
    auto header = entry.header;
    header.code_major = gpu::Elf(entry.payload).header().e_version;
    const auto at = entry.payload.data() - fatbin.data() - header.header_bytes;
    std::memcpy(&earlier[at], &header, sizeof header);
  }
  return earlier;
}

}  // namespace

Strings earlier_versions(std::string_view version) {
  std::uint64_t number = 0;
  if (std::from_chars(version.begin(), version.end(), number).ptr != version.end()) return {};
  Strings versions;
  while (number > 0 && versions.size() < most_earlier_versions) {
    versions.push_back(std::to_string(--number));
  }
  return versions;
}

bool has_new_bytes(const Entry& entry) {
  return entry.plugin == "nvcc" && contains({"object", "shared", "executable"}, entry.emit);
}

bool is_digest_of(const Digest& digest, const Result& result) {
  const Entry& entry = result.artifacts.front().entries.begin()->second;
  return digest == sha256(entry.binary) ||
         (gpu::is_fatbin(entry.binary) && digest == sha256(with_elf_versions(entry.binary)));
}

}  // namespace hawk::tuning
