// The built-in profiles. docs/tensor-core-arithmetic.md credits the sources of these numbers.
#include <algorithm>

#include "gpu/run/devices.hpp"
#include "modules/tensorcore/profile_file.hpp"

namespace hawk::tensorcore {
namespace {

namespace built_in {

using enum Format;
using enum Scheme;

struct Generation {
  std::string_view name, archs, instructions, measured_on;
};

constexpr Generation generations[] = {
    {"volta", "sm_70 sm_72", "mmasync wmma", "V100"},
    {"turing", "sm_75", "mmasync wmma satfinite", ""},
    {"ampere", "sm_80 sm_86 sm_87 sm_88", "mmasync wmma satfinite", "A100,A2"},
    {"ada", "sm_89", "mmasync wmma satfinite", "RTX 1000 Ada,L40S"},
    {"hopper", "sm_90", "wgmma mmasync wmma satfinite", "H100,H200"},
    {"blackwell", "sm_100 sm_103", "tcgen05 mmasync wmma satfinite mxf4nvf4 mxf4 mxf8f6f4", "B200"},
    {"blackwell-rtx", "sm_120 sm_121", "mmasync wmma satfinite mxf4nvf4 mxf4 mxf8f6f4",
     "RTX PRO 6000"},
    {"cdna1", "gfx908", "mfma", ""},
    {"cdna2", "gfx90a", "mfma_1k mfma", ""},
    {"cdna3", "gfx940 gfx941 gfx942", "mfma", "MI300X"},
    {"rdna3", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151", "wmma wmma64 wmmaclamp dot2",
     "Radeon Pro W7900"},
    {"rdna4", "gfx1200 gfx1201", "wmma wmma64 wmmaclamp dot2 dot4", "Radeon AI Pro R9700"},
};

// This is for rows where `min_exponent` is unknown, or where no term is small enough to reach it.
constexpr int any = Model{}.min_exponent;

struct Row {
  std::string_view generations, inputs;
  Format output;
  std::string_view instruction;
  Scheme scheme;
  int group, fraction_bits, min_exponent;
  std::string_view measured;            // The generations whose evidence is hardware.
  std::string_view evidence = "paper";  // That of the others.
};

// Among a generation's rows for the same formats, the first is the default.
constexpr Row rows[] = {
    {"volta", "fp16", fp32, "", chain, 4, 23, any, "volta"},
    {"volta", "fp16", fp16, "", chain, 4, 23, -19, "volta"},

    {"turing ampere ada", "fp16", fp32, "", chain, 8, 24, any, "ampere ada"},
    {"turing ampere ada", "fp16", fp16, "", chain, 8, 24, -20, "ampere ada"},
    {"ampere ada", "bf16", fp32, "", chain, 8, 24, -132, "ampere ada"},
    {"ampere ada", "tf32", fp32, "", chain, 4, 24, -132, "ampere ada"},
    {"ada", "e4m3 e5m2", fp32, "mmasync", chain, 16, 13, any, "ada"},
    {"ada", "e4m3 e5m2", fp16, "mmasync", chain, 16, 13, -20, "ada"},

    {"hopper blackwell blackwell-rtx", "fp16", fp32, "", chain, 16, 25, any, "hopper blackwell"},
    {"hopper blackwell blackwell-rtx", "fp16", fp16, "", chain, 16, 25, -21, "hopper blackwell"},
    {"hopper blackwell blackwell-rtx", "bf16", fp32, "", chain, 16, 25, -133, "hopper blackwell"},
    {"hopper blackwell blackwell-rtx", "tf32", fp32, "", chain, 8, 25, -133, "hopper blackwell"},
    {"hopper blackwell blackwell-rtx", "tf32", fp32, "wmma", chain, 4, 25, -133, ""},
    {"hopper", "e4m3 e5m2", fp32, "wgmma", chain, 32, 13, any, "hopper"},
    {"hopper", "e4m3 e5m2", fp16, "wgmma", chain, 32, 13, -21, ""},
    {"blackwell", "e4m3 e5m2", fp32, "tcgen05", chain, 32, 25, any, "blackwell"},
    {"blackwell", "e4m3 e5m2", fp16, "tcgen05", chain, 32, 25, -21, ""},
    {"blackwell", "e3m2 e2m3 e2m1", fp32, "tcgen05", chain, 32, 25, any, "", "model"},
    {"blackwell", "e3m2 e2m3 e2m1", fp16, "tcgen05", chain, 32, 25, -21, "", "model"},
    {"hopper blackwell", "e4m3 e5m2", fp32, "mmasync", split, 16, 25, any, "hopper blackwell"},
    {"hopper blackwell", "e4m3 e5m2", fp16, "mmasync", split, 16, 25, -21, "hopper blackwell"},
    {"blackwell-rtx", "e4m3 e5m2", fp32, "mmasync", chain, 32, 25, any, ""},
    {"blackwell-rtx", "e4m3 e5m2", fp16, "mmasync", chain, 32, 25, -21, ""},
    {"blackwell-rtx", "e3m2 e2m3 e2m1", fp32, "mmasync", chain, 32, 25, any, "", "model"},
    {"blackwell-rtx", "e3m2 e2m3 e2m1", fp16, "mmasync", chain, 32, 25, -21, "", "model"},
    {"blackwell blackwell-rtx", "e2m1", fp32, "mxf4nvf4", bundled, 64, 35, -139, "blackwell-rtx",
     "model"},
    {"blackwell blackwell-rtx", "e2m1", fp32, "mxf4", bundled, 64, 35, -139, "", "model"},
    {"blackwell blackwell-rtx", "e4m3 e5m2", fp32, "mxf8f6f4", scaled, 32, 25, -133, "blackwell",
     "model"},
    {"blackwell blackwell-rtx", "e3m2 e2m3 e2m1", fp32, "mxf8f6f4", scaled, 32, 25, -133, "",
     "model"},

    {"cdna1", "fp16", fp32, "", exact, 4, 24, any, ""},
    {"cdna1", "bf16", fp32, "", exact, 2, 24, any, ""},
    {"cdna2", "fp16", fp32, "", pairwise, 4, 24, any, ""},
    {"cdna2", "bf16", fp32, "mfma_1k", pairwise, 4, 24, any, ""},
    {"cdna2", "bf16", fp32, "mfma", pairwise, 2, 24, any, ""},
    {"cdna3", "fp16 bf16", fp32, "", staged, 8, 24, any, "cdna3"},
    {"cdna3", "tf32", fp32, "", staged, 4, 24, any, "cdna3"},
    {"cdna3", "e4m3fnuz e5m2fnuz", fp32, "", staged_split, 16, 24, any, "cdna3"},

    {"rdna3", "fp16 bf16", fp32, "", complement, 2, 24, any, "rdna3"},
    {"rdna3", "fp16", fp16, "", complement, 2, 24, any, "", "model"},
    {"rdna3", "bf16", bf16, "", complement, 2, 24, any, "", "model"},
    {"rdna4", "fp16 bf16", fp32, "wmma", floored_swapped, 4, 24, any, "rdna4"},
    {"rdna4", "fp16 bf16", fp32, "wmma64", floored, 4, 24, any, "rdna4"},
    {"rdna4", "fp16 bf16", fp32, "dot2", floored, 2, 24, any, "rdna4"},
    {"rdna4", "fp16", fp16, "wmma", floored_swapped, 4, 24, any, "", "model"},
    {"rdna4", "fp16", fp16, "wmma64", floored, 4, 24, any, "", "model"},
    {"rdna4", "bf16", bf16, "wmma", floored_swapped, 4, 24, any, "", "model"},
    {"rdna4", "bf16", bf16, "wmma64", floored, 4, 24, any, "", "model"},
    {"rdna4", "e4m3 e5m2", fp32, "wmma", floored, 8, 24, any, "rdna4"},
    {"rdna4", "e4m3 e5m2", fp32, "wmma64", floored_swapped, 8, 24, any, "rdna4"},
    {"rdna4", "e4m3 e5m2", fp32, "dot4", floored, 4, 24, any, "rdna4"},

    {"hopper blackwell blackwell-rtx", "int8 uint8", int32, "", wrapping, 32, 24, any, "", "model"},
    {"turing ampere ada rdna3 rdna4", "int8 uint8", int32, "", wrapping, 32, 24, any, "", "none"},
    {"cdna1 cdna2 cdna3", "int8", int32, "", wrapping, 32, 24, any, "", "model"},
    {"turing", "int8 uint8", int32, "satfinite", saturating, 16, 24, any, "", "none"},
    {"ampere ada", "int8 uint8", int32, "satfinite", saturating, 32, 24, any, "", "none"},
    {"hopper blackwell blackwell-rtx", "int8 uint8", int32, "satfinite", saturating, 32, 24, any,
     "", "model"},
    {"rdna3", "int8", int32, "wmmaclamp", saturating, 2, 24, any, "rdna3"},
    {"rdna3", "uint8", int32, "wmmaclamp", saturating, 2, 24, any, "", "none"},
    {"rdna4", "int8 uint8", int32, "wmmaclamp", saturating, 16, 24, any, "", "none"},
    {"ampere ada hopper blackwell blackwell-rtx cdna2 cdna3", "fp64", fp64, "", fused, 1, 24, any,
     "", "model"},
};

}  // namespace built_in

Profile make_profile(const built_in::Generation& generation) {
  Profile profile{std::string(generation.name),
                  {},
                  split(generation.instructions, " "),
                  split(generation.archs, " "),
                  split(generation.measured_on, ",")};
  for (const auto& row : built_in::rows) {
    if (!contains(split(row.generations, " "), generation.name)) continue;
    for (const auto& input : split(row.inputs, " ")) {
      Model model = usual_model(parse_format(input), row.output, row.group, row.fraction_bits);
      model.scheme = row.scheme;
      model.min_exponent = row.min_exponent;
      const bool is_measured = contains(split(row.measured, " "), generation.name);
      profile.modes.push_back({model, std::string(row.instruction),
                               std::string(is_measured ? "hardware" : row.evidence)});
    }
  }
  return profile;
}

std::string letters_and_digits(std::string_view name) {
  return join(split(lower(name), " -_"), "");
}

std::string arch_of(std::string_view name, const Strings& known) {
  try {
    const auto devices = gpu::resolve_devices({std::string(name)}, [] { return Strings(); });
    if (devices.size() == 1) {
      const auto arch = gpu::arch_name(devices[0].arch);
      return arch.substr(0, arch.find(':'));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the message below says more.
  }
  Strings choices = known;
  for (const auto& device : gpu::common_devices()) choices.push_back(lower(device.name));
  throw Error(ErrorKind::usage,
              "unknown GPU " + quote(name) + "; did you mean " + quote(nearest(name, choices)) +
                  "? Give a product, an arch, a .toml file or one of " + join(known, ", "));
}

std::string formats_text(Format input, Format output) {
  return std::string(to_string(input)) + " to " + std::string(to_string(output));
}

}  // namespace

std::vector<Profile> profiles() {
  std::vector<Profile> all;
  for (const auto& generation : built_in::generations) all.push_back(make_profile(generation));
  return all;
}

Profile find_profile(std::string_view name) {
  if (lower(name).ends_with(".toml")) return read_profile(std::string(name));
  Strings known;
  for (const auto& generation : built_in::generations) {
    if (letters_and_digits(name) == letters_and_digits(generation.name))
      return make_profile(generation);
    known.emplace_back(generation.name);
  }
  const auto arch = arch_of(name, known);
  for (const auto& generation : built_in::generations) {
    if (contains(split(generation.archs, " "), arch)) return make_profile(generation);
  }
  throw Error(ErrorKind::usage, "there is no tensor-core profile for " + quote(name) +
                                    (arch == name ? "" : ", which is " + arch) + "; there are " +
                                    join(known, ", "));
}

const Mode& Profile::mode(Format input, Format output, std::string_view instruction) const {
  if (input == Format::fp32) input = Format::tf32;
  const auto wanted = instruction_name(instruction);
  if (!wanted.empty() && !instructions.empty() && !contains(instructions, wanted)) {
    throw Error(ErrorKind::usage, name + " has no instruction " + quote(instruction) + "; it has " +
                                      join(instructions, ", "));
  }
  const Mode *general = nullptr, *first = nullptr;
  Strings pairs, others;
  for (const Mode& each : modes) {
    add_unique(pairs, formats_text(each.model.input, each.model.output));
    if (each.model.input != input || each.model.output != output) continue;
    if (each.instruction == wanted) return each;
    if (each.instruction.empty()) general = &each;
    if (!first) first = &each;
    others.push_back(each.instruction);
  }
  if (general) return *general;
  if (first && wanted.empty()) return *first;
  const auto start = name + " does not multiply " + formats_text(input, output);
  throw Error(ErrorKind::usage, first ? start + " by " + wanted + ", only by " + join(others, ", ")
                                      : start + "; it has " + join(pairs, ", "));
}

}  // namespace hawk::tensorcore
