#include "plugins/common/cuda_plan.hpp"

#include <algorithm>

#include "gpu/fatbin.hpp"
#include "plugins/common/probe.hpp"
#include "util/quantities.hpp"

namespace hawk::plugin::cuda {
namespace {

using gpu::CudaArch;
using enum CudaArch::Form;
using Archs = std::set<CudaArch>;

constexpr const char* arch_setting = "cuda.arch";

gpu::CudaArchList parse(const Host& host, std::string_view text) {
  try {
    return gpu::CudaArchList::parse(text, [&] { return probe_nvidia(host); });
  } catch (const Error& error) {
    throw SettingError(arch_setting, error.what());
  }
}

Strings names_of(const Archs& archs) {
  return gpu::CudaArchList{archs}.names();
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
  Archs everything(bool majors_only) const {
    Archs archs;
    for (const auto& arch : plain_) {
      if (!majors_only || arch.capability % 10 == 0 || arch == *plain_.begin()) archs.insert(arch);
    }
    archs.insert(plain_.lower_bound({machine_code, plain_.rbegin()->major() * 10})->as(ptx));
    return archs;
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
                       cannot + ": " + why_not(arch) + ". It has " + join(names_of(all_), ", "));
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
Archs single_image(const Archs& archs, std::string_view emit) {
  const auto form = emit == "cubin" ? machine_code : emit == "ptx" ? ptx : lto;
  Archs images;
  for (const auto& arch : archs) images.insert(arch.as(form));
  if (images.size() > 1 || (form == machine_code && archs.begin()->form != machine_code)) {
    throw SettingError(arch_setting, "a " + std::string(emit) + " cannot hold " +
                                         join(names_of(archs), ", ") + "; emit a fatbin, or name " +
                                         (form == machine_code ? "one sm_ arch" : "one arch"));
  }
  return images;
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
  return names_of(archs);
}

Archs named_images(const Host& host, const hawk_request& request) {
  const Compiler compiler(host);
  const auto list = parse(host, join(to_strings(request.archs), " "));
  Archs archs = list.all || list.all_major ? compiler.everything(!list.all) : Archs();
  const auto is_dropped = [&](const CudaArch& arch) { return compiler.has_dropped(arch); };
  const bool may_skip =
      request.arch_origin == HAWK_ARCHS_PROBED && !std::ranges::all_of(list.archs, is_dropped);
  for (const auto& arch : list.archs) {
    if (may_skip && is_dropped(arch)) {
      warn_of_skipped_gpu(host, arch.name());
    } else {
      archs.insert(compiler.fit(arch, request.arch_origin));
    }
  }
  return holds_one_image(request) ? single_image(archs, request.emit) : archs;
}

Archs with_ptx_fallback(const Host& host, const hawk_request& request, Archs images) {
  if (holds_one_image(request) || !host.is_on("cuda.ptx_fallback") ||
      images.rbegin()->form == ptx) {
    return images;
  }
  const auto newest = std::ranges::find(images.rbegin(), images.rend(), 0, &CudaArch::suffix);
  if (newest != images.rend()) images.insert(newest->as(ptx));
  return images;
}

Archs plan_images(const Host& host, const hawk_request& request) {
  auto archs = with_ptx_fallback(host, request, named_images(host, request));
  for (const auto& arch : archs) host.add_arch(arch.name());
  return archs;
}

void plan_units(const Host& host, const Archs& images) {
  for (const auto& image : images) {
    if (image.form == ptx && images.contains(image.as(machine_code))) continue;
    host.add_unit(0,
                  image.form == machine_code ? "cubin"
                  : image.form == ptx        ? "ptx"
                                             : "ltoir",
                  {image.name()});
  }
}

void add_images(const Host& host, const CudaArch& arch, const std::string& stem) {
  if (arch.form == lto) return host.add_blob(arch.name(), host.read_output(stem + ".ltoir"));
  if (arch.form == machine_code) host.add_blob(arch.name(), host.read_output(stem + ".cubin"));
  host.add_blob(arch.as(ptx).name(), host.read_output(stem + ".ptx"));
}

void pack(const Host& host, const hawk_join* join) {
  std::vector<gpu::CudaImage> images;
  for (const auto& name : to_strings(join->images)) {
    images.push_back({CudaArch::from_name(name).value_or(CudaArch{}), find_blob(*join, name)});
  }
  const std::string emit = join->emit;
  if (emit == "fatbin") return host.add_blob(emit, gpu::write_fatbin(images));
  host.add_blob(emit, images.front().bytes);
  if (emit == "cubin") host.add_blob("ptx", find_blob(*join, images.front().arch.as(ptx).name()));
}

}  // namespace hawk::plugin::cuda
