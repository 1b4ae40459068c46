// The exact bits that a GPU's matrix unit gives for D = A x B + C, computed on the CPU.
// docs/tensor-core-arithmetic.md describes the arithmetic. Every function here throws Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hawk/error.hpp"

namespace hawk {
class Context;
}

namespace hawk::tensorcore {

/// A number format. tf32 is an fp32 word whose low 13 bits are ignored. A word of six or four bits
/// has a byte to itself. ue8m0 and ue4m3 are block scales. Only `gemm` and `matmul` take fp64,
/// since the other functions' words have 32 bits.
enum class Format {
  fp32,
  tf32,
  bf16,
  fp16,
  e4m3,
  e5m2,
  e4m3fnuz,
  e5m2fnuz,
  e3m2,
  e2m3,
  e2m1,
  ue8m0,
  ue4m3,
  int8,
  uint8,
  int32,
  fp64
};

/// The format's name, as above.
std::string_view to_string(Format format);
/// Parses a format's name, or NumPy's name for the same format.
Format parse_format(std::string_view name);
/// The bytes in one word.
std::size_t size_of(Format format);
/// Returns the value that a word encodes.
double to_double(Format format, std::uint32_t word);
/// The nearest word, ties to even. Too large a value gives infinity, or NaN where there is none,
/// or else the largest number.
std::uint32_t to_word(Format format, double value);

/// Words in memory. The last two dimensions are a matrix, and those before them a batch.
struct Tensor {
  Format format = Format::fp32;
  const void* data = nullptr;
  std::vector<std::size_t> shape{};
  std::vector<std::ptrdiff_t> strides{};  ///< Strides are in bytes. An empty list means C order.
  /// Keeps `data` alive. It may be null if the caller does that.
  std::shared_ptr<const void> owner{};

  /// The number of words.
  std::size_t size() const;
  /// The word at a position, counted in C order.
  std::uint32_t word(std::size_t position) const;
};

/// How products and the accumulator are added.
enum class Scheme {
  chain,         ///< NVIDIA: a group of products and the accumulator, aligned and cut together.
  split,         ///< NVIDIA fp8 on the fp16 unit: two interleaved groups, then the accumulator.
  exact,         ///< CDNA 1: a group and the accumulator without error, rounded once.
  pairwise,      ///< CDNA 2: a tree of fp32 operations without subnormals.
  staged,        ///< CDNA 3: a group is aligned first, and then with the accumulator.
  staged_split,  ///< CDNA 3 fp8: the same, with even and odd products summed apart.
  scaled,        ///< MXFP8 and MXFP6: a chain whose operands have a scale for each 32.
  bundled,       ///< MXFP4 and NVFP4: a chain of exact sums of 16 products, each with its scales.
  complement,    ///< RDNA 3: terms of the other sign than the accumulator's lose one unit.
  floored,       ///< RDNA 4: two bundles and the accumulator, each rounded down.
  floored_swapped,  ///< The same, with the middle two quarters of each 16 products swapped.
  wrapping,         ///< Integers, modulo 2^32.
  saturating,       ///< Integers, clamped after each group.
  fused,            ///< fp64: a fused multiply-add for each product.
};

/// How a group's sum becomes a word: toward zero, or to the nearest with ties to even.
enum class Rounding { rz, rne };

/// These return the enumerator's name.
std::string_view to_string(Scheme scheme);
std::string_view to_string(Rounding rounding);

/// The arithmetic of one instruction for one pair of formats.
struct Model {
  Format input = Format::fp16;
  Format output = Format::fp32;
  Scheme scheme = Scheme::chain;
  int group = 16;                    ///< Products that are added in one step.
  int fraction_bits = 25;            ///< Bits kept below a group's largest exponent.
  int result_bits = 23;              ///< Fraction bits kept in its sum.
  Rounding rounding = Rounding::rz;  ///< How a group's sum is rounded.
  int min_exponent = -132;           ///< A group's exponent is raised to at least this.

  bool operator==(const Model&) const = default;
};

/// A model, and when it applies.
struct Mode {
  Model model;
  /// If empty, the mode covers every instruction that has no mode of its own.
  std::string instruction{};
  std::string evidence = "none";  ///< hardware, paper, model, probes or none.
};

/// One kind of GPU.
struct Profile {
  std::string name{};
  std::vector<Mode> modes{};
  /// The instructions that the GPU has. If the list is empty, any name is accepted.
  std::vector<std::string> instructions{};
  std::vector<std::string> archs{};
  std::vector<std::string> measured_on{};  ///< The products behind its hardware evidence.

  /// Finds the mode for these formats. Without an instruction, it returns the general mode, or the
  /// first matching mode if there is no general one.
  const Mode& mode(Format input, Format output = Format::fp32,
                   std::string_view instruction = {}) const;
};

/// The built-in profiles.
std::vector<Profile> profiles();
/// Finds a profile by generation, product or arch, such as "hopper", "h100" or "sm_90", or reads it
/// from a .toml file.
Profile find_profile(std::string_view name);
/// Returns the profile that the setting `tensorcore.profile` names.
Profile configured_profile(const Context& context);
/// The text of a file from which `find_profile` reads the same modes.
std::string to_toml(const Profile& profile);

/// One element of a product, on the reference path. `a` and `b` have the same length.
std::uint32_t dot(const Model& model, std::span<const std::uint32_t> a,
                  std::span<const std::uint32_t> b, std::uint32_t c = 0);

/// How to do the work. None of this changes a result.
struct Execution {
  std::size_t threads = 0;  ///< By default, the usable cores.
  bool reference = false;   ///< Leave out the fast path.
  /// Polled on the calling thread. True stops the work, which fails as `cancelled`.
  std::function<bool()> cancelled{};
};

/// A x B + C in C order, with K walked in order. Batches and C broadcast as in NumPy. B may have
/// another format of eight bits or fewer than A has.
Tensor matmul(const Model& model, const Tensor& a, const Tensor& b,
              const std::optional<Tensor>& c = {}, const Execution& execution = {});

/// A product as a library computes it: alpha * (A x B) + beta * C + bias. Operands broadcast, and
/// may be vectors, as in NumPy. docs/tensor-cores.md describes the scales and the recipe.
struct Gemm {
  Tensor a, b;
  /// With only the instruction's own steps, C is the first accumulator. Otherwise it is added last.
  std::optional<Tensor> c{};
  std::optional<Tensor> bias{}, scale_a{}, scale_b{};
  std::optional<float> alpha{}, beta{};
  std::optional<Format> output{};      ///< By default the accumulator's.
  std::optional<Format> accumulate{};  ///< By default fp32, int32 or fp64.
  std::string instruction{};
  std::string recipe{};  ///< Such as "split-k=4 reduce=in-place".
};

Tensor gemm(const Profile& gpu, const Gemm& product, const Execution& execution = {});

/// An element in which two arrays differ.
struct Disagreement {
  std::vector<std::size_t> index;
  std::uint32_t word = 0;
  std::uint32_t baseline = 0;
  /// The distance in units in the last place. NaN counts as one step beyond infinity.
  std::uint64_t ulps = 0;
};

/// GPUs that give the same result, and how that differs from the baseline.
struct Agreement {
  /// A name is followed by a colon and the instruction, where the instruction matters.
  std::vector<std::string> gpus;
  std::size_t different = 0;  ///< The number of elements that differ. All NaNs count as equal.
  std::uint64_t max_ulps = 0;
  std::uint64_t median_ulps = 0;    ///< The median over the elements that differ.
  std::vector<Disagreement> worst;  ///< Up to five, the largest first.
};

/// What to compare.
struct CompareOptions {
  std::vector<Profile> gpus{};  ///< By default, each built-in profile that takes the formats.
  Format output = Format::fp32;
  /// The baseline; by default the first GPU's result. If its format is not `output`, each GPU's
  /// result is rounded to that format first.
  std::optional<Tensor> result{};
  Execution execution{};
};

/// The answer of `compare`.
struct Comparison {
  Format format = Format::fp32;  ///< The format of the words that were compared.
  std::vector<std::size_t> shape{};
  std::vector<Agreement> groups{};
  std::vector<std::string> matches{};  ///< The GPUs that give the baseline.
};

/// Runs one product on several GPUs' models.
Comparison compare(const Tensor& a, const Tensor& b, const std::optional<Tensor>& c = {},
                   const CompareOptions& options = {});

/// A GPU and a recipe, and in how many elements they miss a result.
struct Attempt {
  std::string gpu, recipe;
  std::size_t different = 0;
};

/// The answer of `identify`.
struct Identification {
  Comparison comparison{};  ///< Its groups use the product's own recipe, and its matches any.
  /// Those that give the result, the simplest first. If there are none, it holds the nearest.
  std::vector<Attempt> recipes{};
  std::string doubt{};  ///< Why this does not settle where the result came from, or empty.
};

/// Works like `compare`, for a library's product. Given a result and no recipe, it searches the
/// recipes.
Identification identify(const Gemm& product, const CompareOptions& options = {});

/// Anything that computes A x B + C. It is given C-order batches of the shapes (T, M, K), (T, K, N)
/// and (T, M, N), and returns one of C's shape and format.
using BlackBox = std::function<Tensor(const Tensor& a, const Tensor& b, const Tensor& c)>;

/// A real GPU's matrix instruction, as a black box.
struct Unit {
  std::string arch{};
  std::string instruction{};
  /// The pairs of input and output formats that the instruction supports.
  std::vector<std::pair<Format, Format>> formats{};
  BlackBox box{};
};

/// Builds and loads the kernels for a GPU's matrix instruction. `device` is a name such as
/// "cuda:1", and defaults to the first GPU. `instruction` defaults to mmasync on NVIDIA GPUs, and
/// to the newest instruction on AMD GPUs.
Unit gpu_unit(const Context& context, std::string_view device = {},
              std::string_view instruction = {});

/// Finds a black box's model by probes. Fails as `check` if no chain or split model fits.
Model characterize(const BlackBox& box, Format input, Format output = Format::fp32);

/// A dot product on which a black box and a model differ.
struct Mismatch {
  std::vector<std::uint32_t> a, b;
  std::uint32_t c = 0, expected = 0, got = 0;
};

/// The answer of `verify`.
struct Verification {
  std::size_t tiles = 0, elements = 0;
  std::size_t different = 0;  ///< The number of elements that differ.
  std::optional<Mismatch> first{};
};

/// Compares a model with a black box, bit for bit, on random 16 x 8 tiles.
Verification verify(const Model& model, const BlackBox& box, std::size_t tiles = 10'000,
                    std::uint64_t seed = 0);

}  // namespace hawk::tensorcore
