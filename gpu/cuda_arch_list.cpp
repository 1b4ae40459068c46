#include "gpu/cuda_arch_list.hpp"

#include <array>
#include <utility>

#include "gpu/products.hpp"

namespace hawk::gpu {
namespace {

using enum CudaArch::Form;

// These are PyTorch's names for the GPU generations.
constexpr auto generations = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"kepler", "3.5+ptx"},
    {"kepler+tesla", "3.7"},
    {"maxwell", "5.0 5.2+ptx"},
    {"maxwell+tegra", "5.3"},
    {"pascal", "6.0 6.1+ptx"},
    {"volta", "7.0+ptx"},
    {"volta+tegra", "7.2"},
    {"turing", "7.5+ptx"},
    {"ampere", "8.0 8.6+ptx"},
    {"ampere+tegra", "8.7"},
    {"ada", "8.9+ptx"},
    {"hopper", "9.0+ptx"},
    {"blackwell", "10.0 10.3 12.0 12.1+ptx"},
    {"blackwell+tegra", "11.0"},
    {"rubin", "10.7+ptx"},
});

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool has = text.starts_with(prefix);
  if (has) text.remove_prefix(prefix.size());
  return has;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  const bool has = text.ends_with(suffix);
  if (has) text.remove_suffix(suffix.size());
  return has;
}

bool has_suffix(int capability, char suffix) {
  return capability >= (suffix == 'a' ? 90 : 100);
}

std::string suggestion(std::string_view item) {
  std::string digits, suffix;
  if (item.ends_with('a') || item.ends_with('f')) suffix = item.back();
  for (const char c : item) digits.append(c >= '0' && c <= '9' ? 1 : 0, c);
  const auto meant = [](const std::string& name) { return "; did you mean " + quote(name) + "?"; };
  if (item.starts_with("gfx")) return "; it is AMD's, and belongs to the target hip";
  if (auto hint = hint_for_product(item); !hint.empty()) return hint;
  if (item == "cpu") return "; for the CPU, build the target host";
  if (item == "off") return "; in CMake it means that no arch is named, so leave cuda.arch unset";
  if (digits.size() == 1 && item.size() == 1) return meant(digits + ".0");
  if (digits.size() >= 2 && digits.size() <= 3) {
    // After other letters the number is a model's, as in H100, and says nothing of the arch.
    if (item.starts_with('s') || item.starts_with('c')) {
      return meant((item.starts_with('c') ? "compute_" : "sm_") + digits + suffix);
    }
    if (is_digits(item.substr(0, 1)) && holds(item, "."))
      return meant(digits.insert(digits.size() - 1, ".") + suffix);
  }
  Strings words = {"all", "all-major", "native"};
  for (const auto& [name, meaning] : generations) words.emplace_back(name);
  if (const auto word = nearest(item, words); edit_distance(item, word) * 3 <= item.size()) {
    return meant(word);
  }
  return "; write archs such as sm_90, compute_90, 9.0a or 8.0+PTX";
}

std::optional<CudaArch> read_name_or_version(std::string_view text) {
  const auto arch = CudaArch::from_name(text);
  return arch ? arch : CudaArch::from_number(text, true);
}

// Rewrites "code=[a,b]" as "code=a code=b", and "-code a,b" as "-code=a -code=b". Otherwise nothing
// would tell the items of such a list from those that follow it.
std::string with_single_codes(std::string text) {
  text = replace_all(replace_all(std::move(text), "--gpu-code", "-code"), "\\\"", "\"");
  for (auto at = text.find("code"); at != text.npos; at = text.find("code", at + 1)) {
    const auto before = std::string_view(text).substr(0, at);
    const bool is_flag = before.ends_with('-') && !before.ends_with("generate-");
    const auto start = at + 5;
    if (start >= text.size() || before.ends_with("gen") || before.ends_with("generate-")) continue;
    const bool is_enclosed = holds("[\"'", text.substr(start, 1));
    if (text[start - 1] != '=' && !is_flag) continue;
    if (!is_enclosed && !is_flag) continue;
    const auto end = text.find_first_of(is_enclosed ? "]\"'" : "; \t\r\n", start + 1);
    const auto codes = split_arch_list(std::string_view(text).substr(start, end - start));
    const auto single = "code=" + join(codes, is_flag ? " -code=" : " code=");
    text.replace(at, end - at, single);
    at += single.size() - 1;
  }
  return text;
}

class Parser {
 public:
  explicit Parser(const DeviceProbe& probe) : probe_(probe) {}

  CudaArchList parse(std::string_view text) {
    for (const auto& item : split_arch_list(with_single_codes(std::string(text)))) {
      spelled_ = item;
      add_flag_or_item(lower(item));
    }
    finish(gencode_);
    if (!flags_.codes.empty()) {
      finish(flags_);
    } else {
      for (const auto& value : arch_flags_) add_arch_flag(spelled_ = value);
    }
    return std::move(list_);
  }

 private:
  // The values of one -gencode, or of -arch and -code.
  struct Pairing {
    std::string arch;
    Strings codes;
    bool has_codes_first = false;
  };

  void check_exists(const CudaArch& arch) const {
    if (!arch.suffix || has_suffix(arch.capability, arch.suffix)) return;
    refuse_arch(spelled_, std::string("does not exist: '") + arch.suffix + "' archs start at " +
                              (arch.suffix == 'a' ? "sm_90a" : "sm_100f") + "; did you mean " +
                              quote(CudaArch{arch.form, arch.capability}.name()) + "?");
  }

  void add(const CudaArch& arch) { add(arch, arch.as(ptx)); }

  void add(CudaArch image, const CudaArch& source) {
    check_exists(image);
    check_exists(source);
    if (image.form == lto) refuse_arch(spelled_, "is chosen by the output: use --emit ltoir");
    if (source.suffix == 'f' && !image.suffix && image.form != ptx) image.suffix = 'f';
    const bool is_possible = image.capability >= source.capability &&
                             (image.form != ptx || image == source) &&
                             (image.suffix != 'f' || image.major() == source.major()) &&
                             (source.suffix != 'a' || image.suffix == 'a');
    if (!is_possible) {
      refuse_arch(spelled_, "cannot be built from the code for " + source.name());
    }
    for (const CudaCode& other : list_.codes) {
      if (other.image != image || other.source == source) continue;
      refuse_arch(image.name(), "is named twice, from " + other.source.name() + " and from " +
                                    source.name() +
                                    "; a GPU uses only one, so leave out the other");
    }
    list_.codes.insert({image, source});
  }

  CudaArch arch_named(std::string_view item) const {
    const auto arch = read_name_or_version(item);
    if (!arch) refuse_arch(spelled_, "names no NVIDIA arch" + suggestion(item));
    return *arch;
  }

  void finish(Pairing& pairing) {
    const auto [arch, codes, has_codes_first] = std::exchange(pairing, {});
    if (arch.empty() && !codes.empty()) refuse_arch(codes.front(), "lacks the arch of its code");
    if (arch.empty()) return;
    if (codes.empty()) refuse_arch("arch=" + arch, "lacks the code= that goes with arch=");
    const auto source = arch_named(spelled_ = arch).as(ptx);
    for (const auto& code : codes) add(arch_named(spelled_ = code), source);
  }

  void add_flag_or_item(std::string_view item) {
    const bool follows_arch_flag = std::exchange(awaits_value_, false);
    if (remove_prefix(item, "-gencode") || remove_prefix(item, "--generate-code")) {
      const auto own = std::exchange(spelled_, {});
      finish(gencode_);
      spelled_ = own;
      if (item.empty() || item == "=") return;
      remove_prefix(item, "=");
    }
    if (item == "-arch" || item == "--gpu-architecture") {
      awaits_value_ = true;
    } else if (follows_arch_flag || remove_prefix(item, "-arch=") ||
               remove_prefix(item, "--gpu-architecture=")) {
      flags_.arch = arch_flags_.emplace_back(item);
    } else if (remove_prefix(item, "-code=")) {
      flags_.codes.emplace_back(item);
    } else if (remove_prefix(item, "arch=")) {
      arch_named(item);
      if (!gencode_.arch.empty()) finish(gencode_);
      gencode_.arch = item;
      gencode_.has_codes_first = !gencode_.codes.empty();
    } else if (remove_prefix(item, "code=")) {
      if (gencode_.has_codes_first) finish(gencode_);
      gencode_.codes.emplace_back(item);
    } else {
      add_item(item);
    }
  }

  // nvcc's -arch=sm_90a also gives PTX, both for 90a and for plain 90.
  void add_arch_flag(const std::string& value) {
    add_item(value);
    const auto arch = CudaArch::from_name(value);
    if (!arch) return;
    add(arch->as(ptx));
    add({ptx, arch->capability});
  }

  void add_native(std::string_view item, bool with_ptx) {
    const auto native = resolve_native(item, probe_);
    if (!native.suffix.empty() && native.suffix != "a" && native.suffix != "f") {
      refuse_arch(spelled_, "is not one of native, native:a, native:f and native:INDEX");
    }
    for (const auto& device : native.devices) {
      auto arch = CudaArch::from_name(device).value_or(CudaArch{});
      if (has_suffix(arch.capability, native.suffix[0])) arch.suffix = native.suffix[0];
      add(arch);
      if (with_ptx) add(arch.as(ptx));
    }
  }

  void add_item(std::string_view item) {
    list_.all |= item == "all";
    list_.all_major |= item == "all-major";
    if (item == "all" || item == "all-major") return;
    for (const auto& [name, meaning] : generations) {
      if (item != name) continue;
      for (const auto& part : split(meaning, " ")) add_item(part);
      return;
    }
    std::string_view core = item;
    const bool plus_ptx = remove_suffix(core, "+ptx");
    if (is_native(core)) return add_native(core, plus_ptx);
    // CMake's module FindCUDA writes 8.6(8.0) for sm_86 from compute_80.
    if (const auto open = core.find('('); open != core.npos && remove_suffix(core, ")")) {
      const auto source = arch_named(core.substr(open + 1)).as(ptx);
      add(arch_named(core.substr(0, open)), source);
      if (plus_ptx) add(source);
      return;
    }
    auto arch = read_name_or_version(core);
    if (arch) {
      add(*arch);
      if (plus_ptx) add(arch->as(ptx));
      return;
    }
    // In CMake, a bare number means both machine code and PTX.
    const bool only_real = remove_suffix(core, "-real");
    const bool only_virtual = !only_real && remove_suffix(core, "-virtual");
    arch = CudaArch::from_number(core, false);
    if (!arch) refuse_arch(spelled_, "is not an NVIDIA arch" + suggestion(item));
    if (arch->capability < 20) {
      refuse_arch(spelled_,
                  "is not an NVIDIA arch; did you mean " + quote(std::string(core) + ".0") + "?");
    }
    if (!only_virtual) add(*arch);
    if (!only_real) add(arch->as(ptx));
  }

  const DeviceProbe& probe_;
  CudaArchList list_;
  std::string spelled_;
  Pairing gencode_, flags_;
  Strings arch_flags_;
  bool awaits_value_ = false;
};

}  // namespace

CudaArchList CudaArchList::parse(std::string_view text, const DeviceProbe& probe) {
  return Parser(probe).parse(text);
}

Strings CudaArchList::names() const {
  Strings items;
  if (all || all_major) items.emplace_back(all ? "all" : "all-major");
  for (const auto& code : codes) items.push_back(code.name());
  return items;
}

}  // namespace hawk::gpu
