#include "modules/tensorcore/schemes.hpp"

#include <bit>

namespace hawk::tensorcore {
namespace {

void check_range(const char* name, int value, int least, int most) {
  if (value >= least && value <= most) return;
  throw Error(ErrorKind::usage, std::string(name) + " is " + std::to_string(value) +
                                    ", and must be from " + std::to_string(least) + " to " +
                                    std::to_string(most));
}

void require(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorKind::usage, rule);
}

void check_formats(const Model& model) {
  using enum Format;
  const Scheme scheme = model.scheme;
  const Format input = model.input, output = model.output;
  require(input != fp32, "fp32 is no input format; fp32 words are read as tf32");
  require(!is_scale(input) && input != int32, "the input format is one of scales or of results");
  if (is_integer(input) || scheme == Scheme::wrapping || scheme == Scheme::saturating) {
    require(is_integer(input) && output == int32 &&
                (scheme == Scheme::wrapping || scheme == Scheme::saturating),
            "int8 and uint8 go with the output int32, and the schemes wrapping and saturating");
    return;
  }
  if (input == fp64 || scheme == Scheme::fused) {
    require(input == fp64 && output == fp64 && scheme == Scheme::fused,
            "fp64 goes with the output fp64, and the scheme fused");
    return;
  }
  const bool is_rdna = scheme == Scheme::complement || is_floored(scheme);
  require(output == fp32 || output == fp16 || (output == bf16 && is_rdna),
          "the output format must be fp32 or fp16");
  require(output == fp32 || scheme == Scheme::chain || scheme == Scheme::split || is_rdna,
          "this scheme has only fp32 output");
  require(scheme != Scheme::split || input == e4m3 || input == e5m2,
          "the scheme split takes only e4m3 and e5m2");
  require(scheme != Scheme::bundled || input == e2m1, "the scheme bundled takes only e2m1");
  require(scheme != Scheme::scaled || size_of(input) == 1,
          "the scheme scaled takes only formats of up to 8 bits");
}

void check_group(const Model& model) {
  check_range("group", model.group, 1, largest_group);
  const Scheme scheme = model.scheme;
  const std::size_t group = model.group, bundle = floored_bundle(model);
  require(group % 2 == 0 || (scheme != Scheme::split && scheme != Scheme::staged_split),
          "this scheme needs an even group");
  require(scheme != Scheme::pairwise || std::has_single_bit(group),
          "the scheme pairwise needs a group that is a power of two");
  require(scheme != Scheme::scaled || group == scale_block,
          "the scheme scaled needs a group of 32");
  require(scheme != Scheme::bundled || group == 4 * bundle_length,
          "the scheme bundled needs a group of 64");
  require(scheme != Scheme::complement || group == 2, "the scheme complement needs a group of 2");
  require(!is_floored(scheme) || group == bundle || group == 2 * bundle,
          "this scheme needs a group of 2 or 4, or of 4 or 8 for formats of 8 bits");
}

}  // namespace

void check_model(const Model& model) {
  check_formats(model);
  check_group(model);
  if (aligns(model.scheme))
    check_range("fraction_bits", model.fraction_bits, 1, model.scheme == Scheme::bundled ? 36 : 40);
  if (!has_own_rounding(model.scheme)) return;
  check_range("result_bits", model.result_bits, 1, layout_of(model.output).fraction_bits);
  check_range("min_exponent", model.min_exponent, -1000, 0);
}

}  // namespace hawk::tensorcore
