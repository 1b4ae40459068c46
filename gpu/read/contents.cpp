#include "gpu/read/contents.hpp"

#include <algorithm>

#include "gpu/bytes.hpp"
#include "gpu/kernels.hpp"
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

}  // namespace

void Contents::add_ptx(const Image& image, std::string_view ptx) {
  const auto has = [&](const char* directive) { return !ptx_directive(ptx, directive).empty(); };
  add(image, ptx, kernels_in_ptx(ptx, arch_name(image.arch)),
      has(".entry") || has(".func") || has(".global") || has(".const"));
}

void Contents::add_elf(const Elf& elf, const std::optional<Arch>& arch) {
  const bool defines_anything = std::ranges::any_of(elf.symbols(), is_users_definition);
  if (elf.header().e_machine == EM_CUDA) {
    auto image = identify_cubin(elf);
    if (arch) image.arch = *arch;
    return add(image, elf.bytes(), kernels_in_cubin(elf, arch_name(image.arch)), defines_anything);
  }
  if (elf.header().e_machine != EM_AMDGPU) refuse_format("an image is not code for a GPU");
  // Prefer the code object's own target ID, because the ID in an old bundle omits fixed features.
  const auto own = identify_code_object(elf);
  if (!own && !arch) refuse_format("it is for an AMD processor that this hawk does not know");
  const Image image{own ? *own : *arch};
  add(image, elf.bytes(), kernels_in_code_object(elf, arch_name(image.arch)), defines_anything);
}

void Contents::add(const Image& image, std::string_view code, std::vector<Kernel> found,
                   bool defines_anything) {
  Fatbin& fatbin = fatbins.back();
  fatbin.images.push_back(image);
  if (keeps_code) fatbin.images.back().code = code;
  fatbin.is_empty &= !defines_anything;
  for (auto& kernel : found) {
    if (fatbin.kernel.empty()) fatbin.kernel = kernel.name;
    if (known_.emplace(kernel.symbol, kernel.arch).second) kernels.push_back(std::move(kernel));
  }
}

}  // namespace hawk::gpu
