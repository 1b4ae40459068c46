// Dot products that each show one property of a matrix unit.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// A dot product, built from values. Slots that are not set are zero.
struct Probe {
  /// Pass this as a slot number to address the accumulator.
  static constexpr int in_c = -1;

  Probe(const Model& model, std::size_t depth)
      : input(model.input), output(model.output), a(depth), b(depth) {}

  /// Sets a slot's operands.
  Probe& set(int slot, double of_a, double of_b);
  /// Puts `factor * 2^exponent` in a slot, with the exponent shared between the operands.
  Probe& put(int slot, int exponent, double factor = 1);

  Format input, output;
  std::vector<std::uint32_t> a, b;
  std::uint32_t c = 0;
  bool is_exact = true;  ///< This is true if the formats hold every value exactly.
  std::uint32_t answer = 0;
};

using Probes = std::vector<Probe>;

/// `large_exponent` is for two terms that cancel, and `small_exponent` for a term too small to
/// survive alignment with them. Every format can hold both.
inline constexpr int large_exponent = 14, small_exponent = -18;

/// Makes a probe with two large terms that cancel and a third term, all in one group. The model's
/// scheme and group must be known.
Probe beside_large_pair(const Model& model, int exponent, double factor = 1);

/// Probes for one property, made for the model as it is known so far.
struct Study {
  const char* finding;  ///< The conclusion to report if no model explains the answers.
  Probes (*make)(const Model& model);
};

/// Returns the studies in the order in which they must run. They need `fraction_bits` to be known.
std::span<const Study> studies();

}  // namespace hawk::tensorcore
