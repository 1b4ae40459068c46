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

// The digests of hawk 0.1's headers for portable kernels.
constexpr std::pair<std::string_view, std::string_view> released_headers[] = {
    {"hawk/kernel.hpp", "ce889c626dc31d76d71104eb371a5045f553e0d791ce8bdd879681d6cf403c1e"},
    {"hawk/kernel/arguments.hpp",
     "3cb2a9cc034cd7e2b5ece924cc9ee38294154d0877b66f486878a80682a6a724"},
    {"hawk/kernel/base.hpp", "792dbe567fbf134f4c3fca3a03f5ed0a45e50b0964241099b00daa716baa0a1a"},
    {"hawk/kernel/dot.hpp", "bfb6c62835b98020828c79246f63ca7f191e87b17f4fdb37bf067c82c84a6bcc"},
    {"hawk/kernel/entry.hpp", "97ca077a90d74b02516b678169a485cc5209d6d7484f6c0961464e631a8be802"},
    {"hawk/kernel/math.hpp", "8c5dada17222b7baab9d91087c82815848d6ec8e36480a277b25614e4333573d"},
    {"hawk/kernel/python.hpp", "36f959a69001ed84711b407a6a09b5a00a1c981358a0615ea60bd8311dea6619"},
    {"hawk/kernel/signature.hpp",
     "1c70a60e08d13743ded8ed757317a77f590ece8b00559a8a7b24bf47ddc7887c"},
    {"hawk/kernel/vector.hpp", "1141b0eb5c9eb8d8892f122cd9aa0c7ae8ff05e011332273164230e846a25ab8"},
};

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

std::optional<ResolvedRequest> with_released_headers(const TargetRequest& request) {
  ResolvedRequest released = request.context.request;
  std::erase_if(released.headers, [&](const auto& header) {
    return !request.request.headers.contains(std::string(header.first));
  });
  for (const auto& [name, digest] : released_headers) {
    if (released.headers.emplace(name, "").second) released.header_digests[name] = from_hex(digest);
  }
  std::erase(released.settings.all.at("defines").items, "HAWK_DOT_PRECISION=tf32");
  return released;
}

bool is_digest_of(const Digest& digest, const Result& result) {
  const Entry& entry = result.artifacts.front().entries.begin()->second;
  return digest == sha256(entry.binary) ||
         (gpu::is_fatbin(entry.binary) && digest == sha256(with_elf_versions(entry.binary)));
}

}  // namespace hawk::tuning
