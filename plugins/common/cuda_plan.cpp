#include "plugins/common/cuda_plan.hpp"

#include <algorithm>

#include "gpu/cuda_arch_list.hpp"
#include "plugins/common/probe.hpp"
#include "util/quantities.hpp"

namespace hawk::plugin::cuda {
namespace {

using gpu::CudaArch;
using gpu::CudaCode;
using enum CudaArch::Form;
using Archs = std::set<CudaArch>;

constexpr const char* arch_setting = "cuda.arch";
// This starts the name of a blob that is an image as a compressed entry of a fatbin.
constexpr const char* entry_prefix = "entry.";

gpu::CudaArchList parse(const Host& host, std::string_view text) {
  try {
    return gpu::CudaArchList::parse(text, [&] { return probe_nvidia(host); });
  } catch (const Error& error) {
    throw SettingError(arch_setting, error.what());
  }
}

Strings arch_names(const Archs& archs) {
  Strings names;
  for (const auto& arch : archs) names.push_back(arch.name());
  return names;
}

// Knows the archs that the compiler supports, and replaces or refuses an arch that it lacks.
class Compiler {
 public:
  explicit Compiler(const Host& host) : host_(host) {
    for (const auto& name : host.archs()) {
      const auto arch = CudaArch::from_name(name).value_or(CudaArch{});
      all_.insert(arch);
      if (!arch.suffix) plain_.insert(arch);
    }
  }

  // As in CMake, "all" means machine code for each arch, and PTX for the highest major version.
  Codes everything(bool majors_only) const {
    Codes codes;
    for (const auto& arch : plain_) {
      if (!majors_only || arch.capability % 10 == 0 || arch == *plain_.begin())
        codes.insert({arch});
    }
    codes.insert({plain_.lower_bound({machine_code, plain_.rbegin()->major() * 10})->as(ptx)});
    return codes;
  }

  bool has_dropped(const CudaArch& arch) const {
    return arch.capability < plain_.begin()->capability;
  }

  CudaArch fit(const CudaArch& arch, std::uint32_t origin) const {
    if (all_.contains(arch.as(machine_code))) return arch;
    const CudaArch oldest = *plain_.begin();
    const auto cannot = host_.version() + " cannot build " + arch.name();
    if (origin == HAWK_ARCHS_DEFAULT) {
      host_.warn("arch-raised", "no GPU is visible and cuda.arch is not set; " + cannot +
                                    ", the default, so " + oldest.name() + " is built");
      return oldest;
    }
    if (origin == HAWK_ARCHS_PROBED && arch > oldest) {
      const auto newest = std::prev(plain_.lower_bound(arch))->as(ptx);
      host_.warn("arch-lowered", cannot + ", which is this machine's GPU, so " + newest.name() +
                                     " is built for the driver to finish; upgrade the toolkit");
      return newest;
    }
    throw SettingError(arch_setting,
                       cannot + ": " + why_not(arch) + ". It has " + join(arch_names(all_), ", "));
  }

 private:
  std::string why_not(const CudaArch& arch) const {
    // CUDA 13 renamed sm_101 to sm_110.
    const CudaArch renamed{machine_code, 211 - arch.capability, arch.suffix};
    if ((arch.capability == 101 || arch.capability == 110) && all_.contains(renamed)) {
      return "it calls that GPU " + renamed.name();
    }
    if (has_dropped(arch)) {
      return "the toolkit has dropped that arch, so use an older toolkit";
    }
    return "there is no such arch, or the toolkit is older than it and needs an upgrade";
  }

  const Host& host_;
  Archs all_, plain_;
};

// A cubin, PTX or LTO-IR file has room for one arch.
Codes single_image(const Codes& codes, std::string_view emit) {
  const auto form = emit == "cubin" ? machine_code : emit == "ptx" ? ptx : lto;
  Codes images;
  for (const auto& code : codes) {
    // For such an output, nvcc's -arch=sm_90a does not add compute_90 either.
    const auto has_variant = [&](char suffix) {
      return codes.contains({CudaArch{ptx, code.image.capability, suffix}});
    };
    const bool is_plain_ptx = code.image.form == ptx && !code.image.suffix;
    if (is_plain_ptx && (has_variant('a') || has_variant('f'))) continue;
    images.insert(form == machine_code ? code.as(form) : CudaCode{code.source.as(form)});
  }
  if (images.size() > 1 || (form == machine_code && codes.begin()->image.form != machine_code)) {
    throw SettingError(arch_setting, "a " + std::string(emit) + " cannot hold " +
                                         join(names_of(codes), ", ") + "; emit a fatbin, or name " +
                                         (form == machine_code ? "one sm_ arch" : "one arch"));
  }
  return images;
}

const hawk_blob* first_blob(const hawk_join& join, const auto& matches) {
  const auto* const* blob = join.blobs;
  while (*blob && !matches(std::string_view((*blob)->name))) ++blob;
  return *blob;
}

std::string fatbin_entry(const hawk_join& join, const std::string& image) {
  if (const auto* ready = first_blob(join, [&](auto name) { return name == entry_prefix + image; }))
    return {ready->data, ready->length};
  return gpu::write_fatbin_entry({CudaCode::from_name(image).image, find_blob(join, image)});
}

bool holds_one_image(const hawk_request& request) {
  return contains({"cubin", "ptx", "ltoir"}, request.emit);
}

}  // namespace

// A driver loads machine code from any toolkit of its own major version.
bool suits_driver(const Host& host, const std::string& version) {
  const auto driver = host.text(driver_version_setting.name);
  if (driver.empty()) return true;
  const auto number = parse_fraction(driver).value_or(0);
  if (number < 10 || number >= 100) {
    throw SettingError(driver_version_setting.name,
                       quote(driver) + " is no CUDA version such as 12.8");
  }
  return parse_fraction(version.substr(0, version.find('.'))).value_or(0) <= number;
}

void parse_archs(const Host& host, const char* text) {
  for (const auto& name : parse(host, text).names()) host.add_arch(name);
}

void probe(const Host& host) {
  parse_archs(host, join(probe_nvidia(host), " ").c_str());
}

Strings archs_with_variants(const std::set<int>& capabilities, int cuda_version) {
  if (capabilities.empty()) throw Error(ErrorKind::toolchain, "the compiler lists no archs");
  Archs archs;
  for (const int capability : capabilities) {
    archs.insert({machine_code, capability});
    if (capability >= 90 && cuda_version >= 120) archs.insert({machine_code, capability, 'a'});
    if (capability >= 100 && cuda_version >= 129) archs.insert({machine_code, capability, 'f'});
  }
  return arch_names(archs);
}

Strings names_of(const Codes& codes) {
  return gpu::CudaArchList{codes}.names();
}

Codes named_images(const Host& host, const hawk_request& request) {
  const Compiler compiler(host);
  const auto list = parse(host, join(to_strings(request.archs), " "));
  Codes codes = list.all || list.all_major ? compiler.everything(!list.all) : Codes();
  const auto is_dropped = [&](const CudaCode& code) { return compiler.has_dropped(code.image); };
  const bool may_skip =
      request.arch_origin == HAWK_ARCHS_PROBED && !std::ranges::all_of(list.codes, is_dropped);
  for (const auto& code : list.codes) {
    if (may_skip && is_dropped(code)) {
      warn_of_skipped_gpu(host, code.name());
      continue;
    }
    CudaCode fitted{compiler.fit(code.image, request.arch_origin)};
    if (!code.has_own_source()) {
      codes.erase(fitted);
      fitted.source = compiler.fit(code.source, request.arch_origin);
    }
    codes.insert(fitted);
  }
  return holds_one_image(request) ? single_image(codes, request.emit) : codes;
}

Codes with_ptx_fallback(const Host& host, const hawk_request& request, Codes images) {
  if (holds_one_image(request) || !host.is_on("cuda.ptx_fallback") ||
      images.rbegin()->image.form == ptx) {
    return images;
  }
  Archs plain;
  for (const auto& code : images) {
    if (!code.source.suffix) plain.insert(code.source);
  }
  if (!plain.empty()) images.insert({*plain.rbegin()});
  return images;
}

Codes plan_images(const Host& host, const hawk_request& request) {
  auto codes = with_ptx_fallback(host, request, named_images(host, request));
  for (const auto& code : codes) host.add_arch(code.image.name());
  return codes;
}

bool is_source_of_another(const CudaCode& code, const Codes& all) {
  return std::ranges::any_of(all, [&](const CudaCode& other) {
    return other.image.form == machine_code && other.source == code.image;
  });
}

void plan_units(const Host& host, const Codes& images) {
  for (const auto& code : images) {
    if (is_source_of_another(code, images)) continue;
    const auto form = code.image.form;
    host.add_unit(0, form == machine_code ? "cubin" : form == ptx ? "ptx" : "ltoir", {code.name()});
  }
}

void add_images(const Host& host, const CudaCode& code, const std::string& stem,
                const Strings& flags) {
  if (code.image.form == lto)
    return host.add_blob(code.image.name(), host.read_output(stem + ".ltoir"));
  const auto add = [&](const CudaArch& image, const char* extension) {
    const auto bytes = host.read_output(stem + extension);
    host.add_blob(image.name(), bytes);
    const auto mode = compression_of(host, flags, image);
    if (mode == gpu::FatbinMode::none) return;
    host.add_blob(entry_prefix + image.name(), gpu::write_fatbin_entry({image, bytes}, mode));
  };
  if (code.image.form == machine_code) add(code.image, ".cubin");
  add(code.source, ".ptx");
}

void pack(const Host& host, const hawk_join* join) {
  const std::string emit = join->emit;
  if (emit == "fatbin") {
    Strings entries;
    for (const auto& image : to_strings(join->images))
      entries.push_back(fatbin_entry(*join, image));
    return host.add_blob(emit, gpu::write_fatbin(entries));
  }
  host.add_blob(emit, find_blob(*join, join->images[0]));
  const auto* source = first_blob(*join, [](auto name) { return name.starts_with("compute_"); });
  if (emit == "cubin" && source) host.add_blob("ptx", {source->data, source->length});
}

}  // namespace hawk::plugin::cuda
