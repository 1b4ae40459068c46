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
    contents.add_part(Part::Form::container, {elf.bytes()});
    contents.add_elf(elf, {elf.bytes()});
    return header.e_machine == EM_CUDA ? "cubin" : "code object";
  }
  if (elf.sections().empty()) {
    refuse_format("its section table was stripped, so its GPU code cannot be found");
  }
  scan_nvidia_sections(elf, contents);
  scan_clang_sections(elf, contents);
  for (const auto& section : elf.sections()) {
    // These are what `strip` removes. An object needs its symbols.
    const bool is_symbols = section.name == ".symtab" || section.name == ".strtab";
    if (holds(section.name, ".debug_") || (is_symbols && header.e_type != ET_REL)) {
      contents.add_part(Part::Form::debug_information, {elf.content(section)});
    }
  }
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

const char* scan_archive(std::string_view bytes, const ScanHooks& hooks, Contents& contents) {
  for (const auto& [name, own_bytes] : read_archive(bytes)) {
    const auto first = contents.fatbins.size();
    try {
      if (!own_bytes && !hooks.load_member) refuse_format("it lies outside this thin archive");
      const auto member = own_bytes ? *own_bytes : hooks.load_member(name);
      if (!own_bytes) contents.begin_file(member);
      if (is_archive(member)) refuse_format("there is another archive, which no linker reads");
      scan_file(member, contents);
    } catch (const Error& error) {
      refuse_format("in its member " + quote(name) + ", " + error.what());
    }
    for (auto i = first; i < contents.fatbins.size(); ++i) contents.fatbins[i].member = name;
  }
  return "static library";
}

}  // namespace

bool is_scannable(std::string_view start) {
  return start.starts_with(ELFMAG "\2\1") || is_archive(start) || is_fatbin(start) ||
         is_offload_bundle(start) || is_ptx(start);
}

Contents scan(std::string_view bytes, const ScanHooks& hooks) {
  Contents contents;
  contents.release = hooks.release;
  contents.begin_file(bytes);
  const char* format =
      is_archive(bytes) ? scan_archive(bytes, hooks, contents) : scan_file(bytes, contents);
  if (bytes.empty()) refuse_format("it is empty");
  if (bytes.starts_with("\xED\x43\x4E\x7F")) {
    refuse_format("it is LTO-IR, which runs on no device until it is linked");
  }
  if (!format) {
    refuse_format(
        "it is not a cubin, PTX, fatbin, code object, HIP bundle, object, library, executable or "
        "wheel");
  }
  contents.format = format;
  contents.drop_fatbins_without_images();
  return contents;
}

Fatbin unpack(std::string_view bytes) {
  Contents contents;
  contents.keeps_code = true;
  contents.begin_file(bytes);
  if (!scan_file(bytes, contents) || contents.fatbins.size() != 1 ||
      contents.fatbins.front().images.empty()) {
    refuse_format("it is not a cubin, PTX, fatbin, code object or HIP bundle");
  }
  return std::move(contents.fatbins.front());
}

}  // namespace hawk::gpu
