#include "gpu/cuda_arch.hpp"

#include <array>
#include <utility>

namespace hawk::gpu {
namespace {

using enum CudaArch::Form;

constexpr std::array<std::string_view, 3> prefixes = {"sm_", "compute_", "lto_"};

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

// Reads "90a" or, if `dotted`, "9.0a".
std::optional<CudaArch> read_number(std::string_view text, bool dotted) {
  CudaArch arch;
  if (text.ends_with('a') || text.ends_with('f')) arch.suffix = text.back();
  std::string digits(text.substr(0, text.size() - (arch.suffix ? 1 : 0)));
  if (dotted && (digits.size() < 3 || digits[digits.size() - 2] != '.')) return std::nullopt;
  if (dotted) digits.erase(digits.size() - 2, 1);
  if (!is_digits(digits) || digits.size() < 2 || digits.size() > 3 || digits[0] == '0') {
    return std::nullopt;
  }
  arch.capability = std::stoi(digits);
  return arch;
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
  if (item == "cpu") return "; for the CPU, build the target host";
  if (item.ends_with(')')) return "; write the machine code and the PTX as two items";
  if (digits.size() == 1 && item.size() == 1) return meant(digits + ".0");
  if (digits.size() >= 2 && digits.size() <= 3) {
    if (!is_digits(item.substr(0, 1))) {
      return meant((item.starts_with('c') ? "compute_" : "sm_") + digits + suffix);
    }
    if (holds(item, ".")) return meant(digits.insert(digits.size() - 1, ".") + suffix);
  }
  Strings words = {"all", "all-major", "native"};
  for (const auto& [name, meaning] : generations) words.emplace_back(name);
  if (const auto word = nearest(item, words); edit_distance(item, word) * 3 <= item.size()) {
    return meant(word);
  }
  return "; write archs such as sm_90, compute_90, 9.0a or 8.0+PTX";
}

class Parser {
 public:
  explicit Parser(const DeviceProbe& probe) : probe_(probe) {}

  CudaArchList parse(std::string_view text) {
    for (const auto& item : split_arch_list(text)) {
      spelled_ = item;
      add_flag_or_item(lower(item));
    }
    if (gencode_arch_ && !has_code_) refuse_arch(spelled_, "lacks the code= that goes with arch=");
    return std::move(list_);
  }

 private:
  void add(CudaArch arch) {
    if (arch.suffix && !has_suffix(arch.capability, arch.suffix)) {
      refuse_arch(spelled_, std::string("does not exist: '") + arch.suffix + "' archs start at " +
                                (arch.suffix == 'a' ? "sm_90a" : "sm_100f") + "; did you mean " +
                                quote(CudaArch{arch.form, arch.capability}.name()) + "?");
    }
    if (arch.form == lto) refuse_arch(spelled_, "is chosen by the output: use --emit ltoir");
    list_.archs.insert(arch);
  }

  void add_flag_or_item(std::string_view item) {
    const bool follows_arch_flag = std::exchange(awaits_value_, false);
    if (item == "-gencode" || item == "--generate-code") return;
    if (item == "-arch" || item == "--gpu-architecture") {
      awaits_value_ = true;
    } else if (follows_arch_flag || remove_prefix(item, "-arch=") ||
               remove_prefix(item, "--gpu-architecture=")) {
      add_arch_flag(item);
    } else if (remove_prefix(item, "arch=") || remove_prefix(item, "-gencode=arch=") ||
               remove_prefix(item, "--generate-code=arch=")) {
      gencode_arch_ = CudaArch::from_name(item);
      has_code_ = false;
      if (!gencode_arch_) refuse_arch(spelled_, "names no NVIDIA arch" + suggestion(item));
    } else if (gencode_arch_ && remove_prefix(item, "code=")) {
      has_code_ = true;
      if (!item.empty()) add_item(item);
    } else {
      add_item(item);
    }
  }

  // nvcc's -arch=sm_90a also gives PTX, both for 90a and for plain 90.
  void add_arch_flag(std::string_view value) {
    add_item(value);
    const auto arch = CudaArch::from_name(value);
    if (!arch || arch->form != machine_code) return;
    add(arch->as(ptx));
    if (arch->suffix == 'a') add({ptx, arch->capability});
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
    auto arch = CudaArch::from_name(core);
    if (!arch) arch = read_number(core, true);
    if (arch) {
      add(*arch);
      if (plus_ptx) add(arch->as(ptx));
      return;
    }
    // In CMake, a bare number means both machine code and PTX.
    const bool only_real = remove_suffix(core, "-real");
    const bool only_virtual = !only_real && remove_suffix(core, "-virtual");
    arch = read_number(core, false);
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
  std::optional<CudaArch> gencode_arch_;
  bool awaits_value_ = false, has_code_ = false;
};

}  // namespace

std::optional<CudaArch> CudaArch::from_name(std::string_view name) {
  for (const auto each : {machine_code, ptx, lto}) {
    if (!remove_prefix(name, prefixes.at(static_cast<std::size_t>(each)))) continue;
    const auto arch = read_number(name, false);
    return arch ? std::optional(arch->as(each)) : std::nullopt;
  }
  return std::nullopt;
}

std::string CudaArch::name() const {
  std::string text(prefixes.at(static_cast<std::size_t>(form)));
  return text.append(std::to_string(capability)).append(suffix ? 1 : 0, suffix);
}

CudaArchList CudaArchList::parse(std::string_view text, const DeviceProbe& probe) {
  return Parser(probe).parse(text);
}

Strings CudaArchList::names() const {
  Strings items;
  if (all || all_major) items.emplace_back(all ? "all" : "all-major");
  for (const auto& arch : archs) items.push_back(arch.name());
  return items;
}

}  // namespace hawk::gpu
