#include "modules/tensorcore/instructions.hpp"

#include "gpu/cuda_arch.hpp"
#include "modules/tensorcore/profile_file.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

using enum Format;

constexpr const char* kernel_text = R"(
extern "C" __global__ void @NAME(const unsigned* a, const unsigned* b, unsigned* d, int steps) {
  const unsigned long long tile = blockIdx.x, thread = threadIdx.x;
  unsigned x[@A], y[@B], z[@D];
  d += (tile * @THREADS + thread) * @D;
  for (int i = 0; i < @D; ++i) z[i] = d[i];
  for (int step = 0; step < steps; ++step) {
    const unsigned long long at = (tile * steps + step) * @THREADS + thread;
    for (int i = 0; i < @A; ++i) x[i] = a[at * @A + i];
    for (int i = 0; i < @B; ++i) y[i] = b[at * @B + i];
    @ISSUE
  }
  for (int i = 0; i < @D; ++i) d[i] = z[i];
}
)";

// B comes from shared memory, as two unswizzled blocks of 8 x 16 bytes that lie 128 bytes apart.
constexpr const char* wgmma_text = R"(__shared__ __align__(128) unsigned shared[128];
    __syncthreads();
    shared[thread] = y[0];
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    const unsigned long long descriptor =
        (__cvta_generic_to_shared(shared) & 0x3ffff) >> 4 | 8ULL << 16 | 8ULL << 32;
    asm volatile("wgmma.fence.sync.aligned; @OPERATION; wgmma.commit_group.sync.aligned;"
                 "wgmma.wait_group.sync.aligned 0;" : @OPERANDS, "l"(descriptor) : "memory");)";

constexpr const char* mfma_text = R"(typedef @TYPE Operand;
    typedef float Sums __attribute__((ext_vector_type(4)));
    const Sums sums = __builtin_amdgcn_mfma_f32_16x16x@BUILTIN(__builtin_bit_cast(Operand, x),
        __builtin_bit_cast(Operand, y), __builtin_bit_cast(Sums, z), 0, 0, 0);
    __builtin_memcpy(z, &sums, sizeof z);)";

std::string fill(std::string text,
                 std::initializer_list<std::pair<const char*, std::string>> parts) {
  for (const auto& [mark, part] : parts) text = replace_all(std::move(text), mark, part);
  return text;
}

std::string mfma_statement(const Instruction& each) {
  const auto vector = std::to_string(each.depth() / 4);
  const std::string scalar = each.input == fp16   ? "_Float16"
                             : each.input == bf16 ? "short"
                                                  : "float";
  const auto type = size_of(each.input) == 1
                        ? "long"
                        : scalar + " __attribute__((ext_vector_type(" + vector + ")))";
  return fill(mfma_text, {{"@TYPE", type}, {"@BUILTIN", std::string(each.builtin)}});
}

std::string ptx_statement(const Instruction& each) {
  std::size_t count = 0;
  // Returns the registers as the instruction's placeholders, and as the asm statement's operands.
  const auto list = [&](const std::string& binding, std::size_t size) {
    Strings places, operands;
    for (std::size_t i = 0; i < size; ++i) {
      places.push_back("%" + std::to_string(count++));
      operands.push_back(binding + "[" + std::to_string(i) + "])");
    }
    return std::pair("{" + join(places, ", ") + "}", join(operands, ", "));
  };
  const auto type = [](Format format) {
    return "." + replace_all(std::string(to_string(format)), "fp", "f");
  };
  const auto [d, of_d] = list("\"+r\"(z", each.d_registers());
  const auto [a, of_a] = list("\"r\"(x", each.a_registers());
  const auto shape =
      ".sync.aligned.m" + std::to_string(each.rows()) + "n8k" + std::to_string(each.depth());
  const auto types = type(each.output) + type(each.input) + type(each.input);
  if (each.family == Family::wgmma) {
    // Add to D, keep the signs and, where that is a choice, do not transpose.
    const auto* choices = size_of(each.input) == 2 ? ", 1, 1, 1, 0" : ", 1, 1, 1";
    const auto operation = "wgmma.mma_async" + shape + types + " " + d + ", " + a + ", %" +
                           std::to_string(count) + choices;
    return fill(wgmma_text, {{"@OPERATION", operation}, {"@OPERANDS", of_d + " : " + of_a}});
  }
  const auto [b, of_b] = list("\"r\"(y", each.b_registers());
  return "asm volatile(\"mma" + shape + ".row.col" + types + type(each.output) + " " +
         join({d, a, b, d}, ", ") + ";\" : " + of_d + " : " + of_a + ", " + of_b + ");";
}

std::vector<Instruction> nvidia_instructions(int capability, Family family) {
  const std::size_t depth = capability < 75 ? 2 : capability < 80 ? 4 : 8;
  std::vector<Instruction> all = {{family, fp16, fp32, depth}, {family, fp16, fp16, depth}};
  for (const Format input : {bf16, tf32, e4m3, e5m2}) {
    const bool is_fp8 = size_of(input) == 1;
    if (capability >= (is_fp8 ? 89 : 80)) all.push_back({family, input, fp32, depth});
    if (is_fp8 && capability >= 89) all.push_back({family, input, fp16, depth});
  }
  return all;
}

std::vector<InstructionSet> sets_for(const std::string& arch) {
  if (const auto cuda = gpu::CudaArch::from_name(arch); cuda && cuda->capability >= 70) {
    const int capability = cuda->capability;
    const auto family = capability < 75 ? Family::mma_m8n8 : Family::mma_m16n8;
    std::vector<InstructionSet> sets = {{"mmasync", arch, nvidia_instructions(capability, family)}};
    if (capability == 90)
      sets.push_back({"wgmma", "sm_90a", nvidia_instructions(90, Family::wgmma)});
    return sets;
  }
  const auto mfma = [](Format input, std::size_t depth, std::string_view builtin) {
    return Instruction{Family::mfma, input, fp32, depth, builtin};
  };
  const auto of_fp16 = mfma(fp16, 8, "16f16"), of_bf16 = mfma(bf16, 8, "16bf16_1k");
  const InstructionSet first = {"mfma", arch, {of_fp16, mfma(bf16, 4, "8bf16")}};
  if (arch.starts_with("gfx908")) return {first};
  if (arch.starts_with("gfx90a")) return {{"mfma_1k", arch, {of_fp16, of_bf16}}, first};
  if (!arch.starts_with("gfx94")) return {};
  return {{"mfma",
           arch,
           {of_fp16, of_bf16, mfma(tf32, 8, "8_xf32"), mfma(e4m3fnuz, 8, "32_fp8_fp8"),
            mfma(e5m2fnuz, 8, "32_bf8_bf8")}}};
}

}  // namespace

std::string Instruction::kernel_name() const {
  return "multiply_" + std::string(to_string(input)) + "_" + std::string(to_string(output));
}

InstructionSet instruction_set(const std::string& arch, std::string_view name) {
  Strings names;
  for (const auto& set : sets_for(arch)) {
    if (name.empty() || set.name == instruction_name(name)) return set;
    names.push_back(set.name);
  }
  throw Error(ErrorKind::usage,
              "hawk has no kernel that probes " + arch +
                  (names.empty() ? "" : " by " + quote(name) + ", only by " + join(names, ", ")) +
                  "; a program of yours can be the black box");
}

std::string kernel_source(const InstructionSet& set) {
  std::string source = set.arch.starts_with("gfx") ? "#include <hip/hip_runtime.h>\n" : "";
  for (const Instruction& each : set.instructions) {
    auto kernel = fill(
        kernel_text,
        {{"@NAME", each.kernel_name()},
         {"@A", std::to_string(each.a_registers())},
         {"@B", std::to_string(each.b_registers())},
         {"@D", std::to_string(each.d_registers())},
         {"@THREADS", std::to_string(each.threads())},
         {"@ISSUE", each.family == Family::mfma ? mfma_statement(each) : ptx_statement(each)}});
    // mma.sync supports fp8 from CUDA 12.4, and fp8 with fp16 output from 12.8.
    if (each.family == Family::mma_m16n8 && size_of(each.input) == 1) {
      source += "#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= ";
      source += each.output == fp16 ? "1208" : "1204";
      kernel += "#endif\n";
    }
    source += kernel;
  }
  return source;
}

}  // namespace hawk::tensorcore
