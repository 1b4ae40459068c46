#include "modules/tensorcore/reference.hpp"

#include <algorithm>
#include <utility>

#include "modules/tensorcore/reference_amd.hpp"

namespace hawk::tensorcore {
namespace {

// Each step function is given its products, and may change them.

std::uint32_t chain_step(const Model& model, Products& terms, std::uint32_t accumulator) {
  terms.push_back(decode(model.output, accumulator));
  if (const auto special = special_sum(terms)) return nearest_word(model.output, *special);
  const int exponent = largest_exponent(terms, model.min_exponent);
  const Term sum = aligned_sum(terms, exponent, model.fraction_bits, Toward::zero);
  return without_minus_zero(model.output,
                            encode(model.output, sum, model.result_bits, model.rounding));
}

std::uint32_t split_step(const Model& model, Products& products, std::uint32_t accumulator) {
  auto [first, second] = deal(products, 2);
  const auto sum = chain_step(model, second, chain_step(model, first, 0));
  return ieee_add(model.output, accumulator, sum);
}

// A bundle counts with its scales' exponent if any of its products is not zero, even if they
// cancel.
std::uint32_t bundled_step(const Model& model, Products& products, std::uint32_t accumulator) {
  constexpr int exact_bits = 8;
  if (const auto special = special_sum(products)) return nearest_word(model.output, *special);
  Model raised = model;
  raised.min_exponent = largest_exponent(products, model.min_exponent);
  Products bundles;
  for (std::size_t k = 0; k < products.size(); k += bundle_length) {
    const Terms bundle = Terms(products).subspan(k, bundle_length);
    bundles.push_back(aligned_sum(bundle, largest_exponent(bundle), exact_bits, Toward::zero));
  }
  return chain_step(raised, bundles, accumulator);
}

std::uint32_t integer_step(const Model& model, Products& products, std::uint32_t accumulator) {
  std::int64_t sum = static_cast<std::int32_t>(accumulator);
  for (const Term& product : products) sum += count_units(product, 0, Toward::zero);
  return model.scheme == Scheme::saturating ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX)
                                            : sum;
}

// These are in the order of the enum Scheme.
constexpr std::array scheme_steps = {chain_step,      split_step,   exact_step,   pairwise_step,
                                     staged_step,     staged_step,  chain_step,   bundled_step,
                                     complement_step, floored_step, floored_step, integer_step,
                                     integer_step};

Term operand(const Model& model, const Line& line, std::size_t k) {
  Term term = decode(line.format, line.words[k]);
  if (model.scheme == Scheme::split) return decode(Format::fp16, nearest_word(Format::fp16, term));
  if (model.scheme == Scheme::pairwise && is_subnormal(term)) return {};
  if (model.scheme == Scheme::complement && line.format == Format::bf16 && is_subnormal(term))
    term.significand = 0;
  // In a bundle, only the scales' exponents count.
  if (model.scheme == Scheme::bundled) term.point -= std::exchange(term.exponent, 0);
  return line.scales.empty()
             ? term
             : product_of(term, decode(line.scale_format, line.scales[k / line.block]));
}

}  // namespace

std::uint32_t reference_dot(const Model& model, const Line& a, const Line& b, std::uint32_t c) {
  const bool is_swapped = model.scheme == Scheme::floored_swapped;
  const std::size_t depth = a.words.size(), step = step_of(model),
                    length = is_swapped ? model.group : step;
  Products products;
  products.reserve(length + 1);
  for (std::size_t start = 0; start < (depth + step - 1) / step * step; start += length) {
    products.assign(length, Term{});
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t k = is_swapped ? swapped(start + i) : start + i;
      if (k < depth) products[i] = product_of(operand(model, a, k), operand(model, b, k));
    }
    c = scheme_steps.at(static_cast<std::size_t>(model.scheme))(model, products, c);
  }
  return c;
}

std::uint32_t dot(const Model& model, Words a, Words b, std::uint32_t c) {
  check_model(model);
  if (a.size() != b.size()) {
    throw Error(ErrorKind::usage, "a has " + std::to_string(a.size()) + " words, and b has " +
                                      std::to_string(b.size()));
  }
  return reference_dot(model, a, b, c);
}

}  // namespace hawk::tensorcore
