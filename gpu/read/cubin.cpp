#include "gpu/read/cubin.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "gpu/cubin_attributes.hpp"
#include "gpu/kernels.hpp"
#include "gpu/read/decompress.hpp"

namespace hawk::gpu {
namespace {

constexpr std::uint32_t attribute_section = SHT_LOPROC, compatibility_section = SHT_LOPROC + 0x86;
constexpr std::uint32_t version_note = 1000, tool_note = 2000;
constexpr std::string_view note_owner = "NVIDIA Corp";

bool is_marked_one_chip(std::string_view attributes) {
  bool is_marked = false;
  for_each_attribute(attributes, [&](const Attribute& attribute, auto) {
    is_marked |= attribute.name == Attribute::one_chip && attribute.value != 0;
  });
  return is_marked;
}

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t ordinal, offset;
  std::uint32_t bits;
};

struct VersionNote {
  std::uint16_t note_version, capability, cuda_version;
};

// This layout came with CUDA 12.8, and the toolkit's version was added to it in 13.0.
Image identify_new_layout(const Elf& cubin) {
  const auto flags = cubin.header().e_flags;
  CudaArch arch{.capability = static_cast<int>((flags >> 8) & 0xFF)};
  // Family code runs like plain code, and only the recorded command line tells the two apart.
  if (holds(cubin.note(note_owner, tool_note).value_or(""), "-arch " + arch.name() + "f")) {
    arch.suffix = 'f';
  }
  if ((flags & 8) || is_marked_one_chip(cubin.content(".nv.compat"))) arch.suffix = 'a';
  const auto note = cubin.note(note_owner, version_note);
  const auto versions = note ? load<VersionNote>(*note, 0, "a note of a cubin") : VersionNote{};
  return {arch, versions.note_version < 2 ? 128 : versions.cuda_version};
}

bool is_table(const Elf64_Shdr& section) {
  const auto type = section.sh_type;
  return type == SHT_STRTAB || type == SHT_SYMTAB || type == SHT_NOTE ||
         type == attribute_section || type == compatibility_section;
}

// Returns whether any instruction is annotated as a spill or a refill.
bool read_own_attributes(std::string_view attributes, KernelUsage& kernel) {
  constexpr const char* what = "an attribute of a cubin";
  constexpr std::uint64_t largest_block = 1024;
  constexpr std::uint32_t spill_or_refill = 1;
  bool has_spills = false;
  for_each_attribute(attributes, [&](const Attribute& attribute, std::string_view data) {
    if (attribute.name == Attribute::annotations) {
      for (std::size_t at = 0; at < attribute.value; at += 2 * sizeof spill_or_refill) {
        has_spills |= load<std::uint32_t>(data, at, what) == spill_or_refill;
      }
    }
    const bool is_required = attribute.name == Attribute::required_threads;
    if (!is_required && attribute.name != Attribute::most_threads) return;
    std::uint64_t threads = 1;
    for (const auto length : load<std::array<std::uint32_t, 3>>(data, 0, what)) {
      threads = std::min(threads * length, largest_block);
    }
    kernel.most_threads = static_cast<std::int64_t>(threads);
    kernel.needs_most_threads = is_required;
  });
  return has_spills;
}

// A kernel's sections are named like .text.SYMBOL, .nv.info.SYMBOL and .nv.constant0.SYMBOL.
void add_sections(const Elf& cubin, std::vector<KernelUsage>& kernels) {
  // Older toolkits annotate nothing.
  const bool marks_spills = identify_cubin(cubin).cuda_version >= 128;
  std::unordered_map<std::string_view, KernelUsage*> by_symbol;
  for (auto& kernel : kernels) by_symbol[kernel.symbol] = &kernel;
  for (const auto& section : cubin.sections()) {
    const auto dot = section.name.rfind('.');
    const auto owner = by_symbol.find(section.name.substr(dot + 1));
    const auto kind = section.name.substr(0, dot);
    if (owner == by_symbol.end() || kind.empty() || kind == ".nv") continue;
    KernelUsage& kernel = *owner->second;
    const auto bytes = static_cast<std::uint32_t>(section.header.sh_size);
    if (kind == ".nv.shared") {
      kernel.shared_bytes = bytes;
    } else if (kind != ".nv.local") {
      kernel.unpacked_bytes += bytes;
    }
    // Kernels from older assemblers, of which cuBLAS has thousands, state their registers only
    // here.
    if (kind == ".text" && !kernel.registers && section.header.sh_info >> 24 != 0)
      kernel.registers = section.header.sh_info >> 24;
    if (kind == ".nv.info")
      kernel.may_spill = read_own_attributes(cubin.content(section), kernel) || !marks_spills;
  }
}

}  // namespace

Image identify_cubin(const Elf& cubin) {
  const auto& header = cubin.header();
  if (header.e_ident[EI_ABIVERSION] >= 8) return identify_new_layout(cubin);
  const CudaArch arch{.capability = static_cast<int>(header.e_flags & 0xFF),
                      .suffix = header.e_flags & 0x800 ? 'a' : '\0'};
  return {arch, static_cast<int>(header.e_version & 0xFFF)};
}

std::vector<KernelUsage> usage_in_cubin(const Elf& cubin) {
  auto registers = function_facts(cubin, Attribute::register_count);
  auto stacks = function_facts(cubin, Attribute::stack_bytes);
  const auto symbols = cubin.symbols();
  std::vector<KernelUsage> kernels;
  for (std::uint32_t i = 0; i < symbols.size(); ++i) {
    if (!is_cubin_kernel(symbols[i])) continue;
    KernelUsage& kernel = kernels.emplace_back();
    kernel.symbol = symbols[i].name;
    kernel.registers = registers[i];
    kernel.shared_bytes = 0;
    // The linker writes -1 if it cannot tell.
    if (const auto stack = stacks[i].value_or(0); stack >= 0) kernel.stack_bytes = stack;
  }
  add_sections(cubin, kernels);
  return kernels;
}

std::optional<ParameterSizes> parameters_in_cubin(const Elf& cubin, const std::string& symbol) {
  const auto attributes = cubin.content(".nv.info." + symbol);
  ParameterSizes sizes;
  std::size_t end = 0, stated_end = 0;
  for_each_attribute(attributes, [&](const Attribute& attribute, std::string_view data) {
    if (attribute.name == Attribute::parameter_bytes) stated_end = attribute.value;
    const bool is_large = attribute.name == Attribute::large_parameter;
    if (attribute.name != Attribute::parameter && !is_large) return;
    const auto record = load<ParameterRecord>(data, 0, "a parameter of a cubin");
    sizes.resize(std::max<std::size_t>(sizes.size(), record.ordinal + 1));
    sizes[record.ordinal] = is_large ? record.bits & 0xFFFF : record.bits >> 18;
    end = std::max(end, record.offset + sizes[record.ordinal]);
  });
  return !attributes.empty() && end == stated_end ? std::optional(sizes) : std::nullopt;
}

std::string unpack_cubin_tables(std::string_view frame) {
  ZstdReader reader(frame);
  std::string table, out;
  reader.read(0, sizeof(Elf64_Ehdr), out);
  auto header = load<Elf64_Ehdr>(out, 0, "the ELF header");
  const auto section = [&](std::size_t i) {
    return load<Elf64_Shdr>(table, i * sizeof(Elf64_Shdr), "the ELF section table");
  };
  reader.read(header.e_shoff, sizeof(Elf64_Shdr), table);
  const std::uint32_t count = header.e_shnum ? header.e_shnum : section(0).sh_size;
  reader.read(header.e_shoff + table.size(), (count - 1ULL) * sizeof(Elf64_Shdr), table);

  std::vector<Elf64_Shdr> sections;
  for (std::size_t i = 0; i < count; ++i) sections.push_back(section(i));
  std::vector<Elf64_Shdr*> wanted;
  for (auto& each : sections) {
    if (is_table(each)) {
      wanted.push_back(&each);
    } else {
      each.sh_type = SHT_NOBITS;
    }
  }
  std::ranges::sort(wanted, {}, &Elf64_Shdr::sh_offset);
  std::uint64_t end = 0;
  for (Elf64_Shdr* each : wanted) {
    if (each->sh_size > 0) {
      if (each->sh_offset < end) refuse_format("the sections of a cubin overlap");
      reader.read(each->sh_offset, each->sh_size, out);
      end = each->sh_offset + each->sh_size;
    }
    each->sh_offset = out.size() - each->sh_size;
  }
  header.e_shoff = out.size();
  for (const auto& each : sections) append(out, each);
  return out.replace(0, sizeof header, reinterpret_cast<const char*>(&header), sizeof header);
}

}  // namespace hawk::gpu
