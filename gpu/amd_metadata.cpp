#include <nlohmann/json.hpp>

#include "gpu/bytes.hpp"
#include "gpu/kernels.hpp"

namespace hawk::gpu {
namespace {

using Json = nlohmann::json;

constexpr std::uint32_t metadata_note = 32;

// Reads the fields of each map in the list "amdhsa.kernels". It builds no tree, so a damaged note
// cannot make it use unbounded memory or depth.
class KernelReader final : public nlohmann::json_sax<Json> {
 public:
  explicit KernelReader(const Elf& elf) {
    const auto note = elf.note("AMDGPU", metadata_note);
    if (note && !Json::sax_parse(*note, this, Json::input_format_t::msgpack, false)) {
      refuse_format("the metadata of an AMD code object is damaged");
    }
  }

  bool start_object(std::size_t) override {
    if (++depth_ == kernel_depth && in_kernels_) {
      kernels.emplace_back();
      parameters.emplace_back();
    }
    argument_bytes_ = 0;
    is_hidden_ = false;
    return depth_ < 16;
  }
  bool start_array(std::size_t) override { return ++depth_ < 16; }
  bool end_object() override {
    if (depth_-- == argument_depth && in_kernels_ && !is_hidden_ && !parameters.empty()) {
      parameters.back().push_back(argument_bytes_);
    }
    return true;
  }
  bool end_array() override { return --depth_, true; }
  bool key(std::string& name) override {
    if (depth_ == 1) in_kernels_ = name == "amdhsa.kernels";
    key_ = name;
    return true;
  }
  bool string(std::string& value) override {
    is_hidden_ |= key_ == ".value_kind" && value.starts_with("hidden_");
    if (depth_ == 1 && key_ == "amdhsa.target") target = value;
    if (is_at(".name")) kernels.back().symbol = value;
    return true;
  }
  bool number_unsigned(std::uint64_t value) override {
    const auto count = static_cast<std::int64_t>(value & 0xFFFFFFFF);
    if (key_ == ".size") argument_bytes_ = count;
    if (is_at(".vgpr_count")) kernels.back().registers = count;
    if (is_at(".group_segment_fixed_size")) kernels.back().shared_bytes = count;
    if (is_at(".private_segment_fixed_size")) kernels.back().stack_bytes = count;
    if (is_at(".vgpr_spill_count")) kernels.back().spill_bytes = count * 4;
    return true;
  }
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(std::int64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool binary(Json::binary_t&) override { return true; }
  bool parse_error(std::size_t, const std::string&, const Json::exception&) override {
    return false;
  }

  std::string target;
  std::vector<KernelUsage> kernels;
  std::vector<ParameterSizes> parameters;  ///< There is one item for each of `kernels`.

 private:
  static constexpr int kernel_depth = 3, argument_depth = 5;

  bool is_at(std::string_view name) const {
    return in_kernels_ && depth_ == kernel_depth && key_ == name && !kernels.empty();
  }

  std::string key_;
  int depth_ = 0;
  std::size_t argument_bytes_ = 0;
  bool in_kernels_ = false, is_hidden_ = false;
};

}  // namespace

std::vector<Kernel> kernels_in_code_object(const Elf& elf, const std::string& arch) {
  std::vector<Kernel> kernels;
  for (const Kernel& kernel : KernelReader(elf).kernels) {
    kernels.push_back(kernel);
    kernels.back().name = source_name(kernel.symbol);
    kernels.back().arch = arch;
  }
  return kernels;
}

std::vector<KernelUsage> usage_in_code_object(const Elf& elf) {
  std::map<std::string_view, std::uint64_t> sizes;
  for (const auto& [name, entry] : elf.symbols()) sizes[name] = entry.st_size;
  auto kernels = std::move(KernelReader(elf).kernels);
  for (auto& kernel : kernels) {
    const auto size = sizes.find(kernel.symbol);
    if (size != sizes.end()) kernel.unpacked_bytes = size->second;
  }
  return kernels;
}

std::string target_in_code_object(const Elf& elf) {
  const auto target = KernelReader(elf).target;
  const auto start = target.find("--gfx");
  return start == target.npos ? "" : target.substr(start + 2);
}

std::optional<ParameterSizes> parameters_in_code_object(const Elf& elf, std::string_view symbol) {
  const KernelReader reader(elf);
  const auto found = std::ranges::find(reader.kernels, symbol, &Kernel::symbol);
  if (found == reader.kernels.end()) return std::nullopt;
  return reader.parameters[found - reader.kernels.begin()];
}

}  // namespace hawk::gpu
