#include "gpu/offload_bundle.hpp"

#include <algorithm>

#include "gpu/amd_arch.hpp"
#include "gpu/bytes.hpp"

namespace hawk::gpu {
namespace {

constexpr std::uint64_t alignment = 4096;
#ifdef __aarch64__
constexpr std::string_view host_id = "host-aarch64-unknown-linux";
#else
constexpr std::string_view host_id = "host-x86_64-unknown-linux";
#endif

}  // namespace

std::string write_offload_bundle(const std::vector<AmdImage>& images) {
  std::vector<std::pair<std::string, std::string_view>> entries = {{std::string(host_id), ""}};
  for (const auto& [arch, bytes] : images) {
    const auto* kind = arch == amd_spirv ? "hipv4-spirv64" : "hipv4-amdgcn";
    entries.emplace_back(kind + ("-amd-amdhsa--" + arch), bytes);
  }
  std::uint64_t table_end = offload_bundle_magic.size() + 8;
  for (const auto& [id, bytes] : entries) table_end += 24 + id.size();

  std::string table(offload_bundle_magic), data;
  const auto data_start = round_up(table_end, alignment);
  append(table, std::uint64_t{entries.size()});
  for (const auto& [id, bytes] : entries) {
    data.resize(round_up(data.size(), alignment));
    for (const std::uint64_t field : {data_start + data.size(), bytes.size(), id.size()}) {
      append(table, field);
    }
    table += id;
    data += bytes;
  }
  table.resize(data_start);
  return table += data;
}

std::vector<AmdImage> read_offload_bundle(std::string_view& rest) {
  constexpr const char* what = "an entry of the HIP bundle";
  if (!rest.starts_with(offload_bundle_magic)) refuse_format("it is not a HIP bundle");
  std::uint64_t at = offload_bundle_magic.size() + 8, end = at;
  std::vector<AmdImage> images;
  for (auto count = load<std::uint64_t>(rest, at - 8, what); count > 0; --count) {
    const auto offset = load<std::uint64_t>(rest, at, what);
    const auto bytes = slice(rest, offset, load<std::uint64_t>(rest, at + 8, what), what);
    const auto id = slice(rest, at + 24, load<std::uint64_t>(rest, at + 16, what), what);
    at += 24 + id.size();
    end = std::max({end, at, offset + bytes.size()});
    // Search for the processor's name, because the triple before it can have three or four parts.
    const auto target = std::min(id.find("-gfx"), id.find("-amdgcnspirv"));
    if (target != std::string_view::npos)
      images.push_back({std::string(id.substr(target + 1)), bytes});
  }
  rest.remove_prefix(end);
  return images;
}

}  // namespace hawk::gpu
