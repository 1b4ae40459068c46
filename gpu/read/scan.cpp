#include "gpu/read/scan.hpp"

#include <algorithm>

#include "gpu/bytes.hpp"
#include "gpu/fatbin.hpp"
#include "gpu/read/archive.hpp"
#include "gpu/read/clang.hpp"
#include "gpu/read/nvidia.hpp"

namespace hawk::gpu {
namespace {

// Each of these scan functions returns the name of the file's format.
const char* scan_elf(const Elf& elf, Contents& contents) {
  const auto& header = elf.header();
  if (header.e_machine == EM_CUDA || header.e_machine == EM_AMDGPU) {
    contents.begin_fatbin();
    contents.add_elf(elf);
    return header.e_machine == EM_CUDA ? "cubin" : "code object";
  }
  if (elf.sections().empty()) {
    refuse_format("its section table was stripped, so its GPU code cannot be found");
  }
  scan_nvidia_sections(elf, contents);
  scan_clang_sections(elf, contents);
  if (header.e_type == ET_REL) return "object";
  return header.e_type == ET_EXEC || elf.section(".interp") ? "executable" : "shared library";
}

// Returns null if the format is unknown.
const char* scan_file(std::string_view bytes, Contents& contents) {
  if (Elf::matches(bytes)) return scan_elf(Elf(bytes), contents);
  if (is_fatbin(bytes)) return scan_fatbins(bytes, contents), "fatbin";
  if (is_offload_bundle(bytes)) return scan_offload_bundles(bytes, contents), "HIP bundle";
  if (is_ptx(bytes)) return scan_ptx(bytes, contents), "PTX";
  return nullptr;
}

const char* scan_archive(std::string_view bytes, const MemberLoader& load_member,
                         Contents& contents) {
  for (const auto& [name, own_bytes] : read_archive(bytes)) {
    const auto first = contents.fatbins.size();
    try {
      if (!own_bytes && !load_member) refuse_format("it lies outside this thin archive");
      scan_file(own_bytes ? *own_bytes : load_member(name), contents);
    } catch (const Error& error) {
      refuse_format("in its member " + quote(name) + ", " + error.what());
    }
    for (auto i = first; i < contents.fatbins.size(); ++i) contents.fatbins[i].member = name;
  }
  return "static library";
}

}  // namespace

Contents scan(std::string_view bytes, const MemberLoader& load_member) {
  Contents contents;
  const char* format =
      is_archive(bytes) ? scan_archive(bytes, load_member, contents) : scan_file(bytes, contents);
  if (bytes.empty()) refuse_format("it is empty");
  if (bytes.starts_with("\xED\x43\x4E\x7F")) {
    refuse_format("it is LTO-IR, which runs on no device until it is linked");
  }
  if (!format) {
    refuse_format(
        "it is not a cubin, PTX, fatbin, code object, HIP bundle, object, library or executable");
  }
  contents.format = format;
  std::erase_if(contents.fatbins, [](const Fatbin& fatbin) { return fatbin.images.empty(); });
  return contents;
}

Fatbin unpack(std::string_view bytes) {
  Contents contents;
  contents.keeps_code = true;
  if (!scan_file(bytes, contents) || contents.fatbins.size() != 1 ||
      contents.fatbins.front().images.empty()) {
    refuse_format("it is not a cubin, PTX, fatbin, code object or HIP bundle");
  }
  return std::move(contents.fatbins.front());
}

}  // namespace hawk::gpu
