#include "gpu/read/contents.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "gpu/bytes.hpp"
#include "gpu/ptx.hpp"
#include "gpu/read/code_object.hpp"
#include "gpu/read/cubin.hpp"

namespace hawk::gpu {
namespace {

// Compilers add a few symbols of their own to every image.
bool is_users_definition(const Elf::Symbol& symbol) {
  return symbol.entry.st_shndx != SHN_UNDEF && symbol.entry.st_size > 0 &&
         !symbol.name.starts_with("__hip_cuid") && !symbol.name.starts_with(".nv.") &&
         !symbol.name.starts_with("__nv_reserved");
}

Part::Form form_of(const Arch& arch, bool is_elf) {
  using enum Part::Form;
  const auto* nvidia = std::get_if<CudaArch>(&arch);
  if (!nvidia) return is_elf ? machine_code : bitcode;
  if (nvidia->form == CudaArch::Form::machine_code) return machine_code;
  return nvidia->form == CudaArch::Form::ptx ? ptx : lto;
}

auto counts_of(const KernelUsage& kernel) {
  return std::tie(kernel.arch, kernel.registers, kernel.shared_bytes, kernel.spill_bytes,
                  kernel.stack_bytes, kernel.most_threads, kernel.may_spill);
}

}  // namespace

void Contents::begin_file(std::string_view file) {
  file_start_ = file.data();
  file_offset_ = std::exchange(bytes, bytes + file.size());
}

Fatbin& Contents::begin_fatbin() {
  kernels_of_fatbins_.emplace_back();
  return fatbins.emplace_back();
}

void Contents::add_opaque(const Image& image, const Stored& stored) {
  add(image, form_of(image.arch, false), stored, {}, {}, true);
}

void Contents::add_ptx(const Image& image, std::string_view ptx, const Stored& stored) {
  std::vector<KernelUsage> found;
  for (const auto& [symbol, length] : ptx_entry_lengths(ptx)) {
    found.emplace_back().symbol = symbol;
    found.back().unpacked_bytes = length;
  }
  const auto has = [&](const char* directive) { return !ptx_directive(ptx, directive).empty(); };
  const bool defines_anything = !found.empty() || has(".func") || has(".global") || has(".const");
  add(image, Part::Form::ptx, stored, ptx, std::move(found), defines_anything);
}

void Contents::add_elf(const Elf& elf, const Stored& stored, const std::optional<Arch>& arch) {
  const bool defines_anything = std::ranges::any_of(elf.symbols(), is_users_definition);
  const auto add_image = [&](const Image& image, std::vector<KernelUsage> found) {
    add(image, Part::Form::machine_code, stored, elf.bytes(), std::move(found), defines_anything);
  };
  if (elf.header().e_machine == EM_CUDA) {
    auto image = identify_cubin(elf);
    if (arch) image.arch = *arch;
    return add_image(image, usage_in_cubin(elf));
  }
  if (elf.header().e_machine != EM_AMDGPU) refuse_format("an image is not code for a GPU");
  // Prefer the code object's own target ID, because the ID in an old bundle omits fixed features.
  const auto own = identify_code_object(elf);
  if (!own && !arch) refuse_format("it does not say which AMD processor it is for");
  add_image({own ? *own : *arch}, usage_in_code_object(elf));
}

void Contents::add_part(Part::Form form, const Stored& stored, std::string arch) {
  if (stored.bytes.empty()) return;
  parts.push_back({form, std::move(arch), file_offset_ + (stored.bytes.data() - file_start_),
                   stored.bytes.size(), stored.unpacked_bytes});
}

void Contents::add(const Image& image, Part::Form form, const Stored& stored, std::string_view code,
                   std::vector<KernelUsage> found, bool defines_anything) {
  const auto arch = arch_name(image.arch);
  Fatbin& fatbin = fatbins.back();
  fatbin.images.push_back(image);
  if (keeps_code) fatbin.images.back().code = code;
  fatbin.is_empty &= !defines_anything;
  add_part(fatbin.role == Fatbin::Role::relocatable ? Part::Form::relocatable : form, stored, arch);
  for (auto& kernel : found) {
    kernel.arch = arch;
    kernel.unpacked_bytes = std::min(kernel.unpacked_bytes, stored.unpacked_bytes);
    kernel.stored_bytes =
        share_of(stored.bytes.size(), kernel.unpacked_bytes, stored.unpacked_bytes);
    const auto index = add_kernel(std::move(kernel));
    kernels_of_fatbins_.back().push_back(index);
    if (fatbin.kernel.empty()) fatbin.kernel = kernels[index].name;
  }
  if (release) release(stored.bytes);
}

std::size_t Contents::add_kernel(KernelUsage kernel) {
  // A damaged image could give one symbol so many counts that the search would take minutes.
  constexpr int most_compared = 256;
  auto [other, end] = by_symbol_.equal_range(kernel.symbol);
  kernel.name = other == end ? source_name(kernel.symbol) : kernels[other->second].name;
  for (int compared = 0; other != end && compared < most_compared; ++other, ++compared) {
    KernelUsage& known = kernels[other->second];
    if (counts_of(known) != counts_of(kernel)) continue;
    known.unpacked_bytes += kernel.unpacked_bytes;
    known.stored_bytes += kernel.stored_bytes;
    return other->second;
  }
  by_symbol_.emplace(kernel.symbol, kernels.size());
  kernels.push_back(std::move(kernel));
  return kernels.size() - 1;
}

void Contents::drop_fatbins_without_images() {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < fatbins.size(); ++i) {
    if (fatbins[i].images.empty()) continue;
    std::swap(fatbins[kept], fatbins[i]);
    std::swap(kernels_of_fatbins_[kept++], kernels_of_fatbins_[i]);
  }
  fatbins.resize(kept);
  kernels_of_fatbins_.resize(kept);
}

void Contents::except(const Strings& patterns, const std::string& file_name) {
  const auto is_matched = [&](const std::string& text) {
    return std::ranges::any_of(patterns,
                               [&](const auto& each) { return matches_pattern(each, text); });
  };
  const auto is_file = [&](const std::string& end) {
    return is_matched(file_name + end) ||
           is_matched(file_name.substr(file_name.rfind('/') + 1) + end);
  };
  const auto is_kernel = [&](std::size_t index) {
    return is_matched(kernels[index].name) || is_matched(kernels[index].symbol);
  };
  for (std::size_t i = 0; i < fatbins.size() && !patterns.empty(); ++i) {
    fatbins[i].is_excepted = is_file("") || is_file("#" + std::to_string(i + 1)) ||
                             is_matched(fatbins[i].member) ||
                             std::ranges::any_of(kernels_of_fatbins_[i], is_kernel);
  }
}

bool matches_pattern(const std::string& pattern, const std::string& text) {
  return pattern == text || ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace hawk::gpu
