// Dot products that each show one property of a matrix unit.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// A dot product, built from values. Slots that are not set are zero.
struct Probe {
  /// Stands for the accumulator, where a slot is asked for.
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
  bool is_exact = true;  ///< The formats could hold every value.
  std::uint32_t answer = 0;
};

using Probes = std::vector<Probe>;

/// The exponents of two terms that cancel, and of one too small to survive beside them. Every
/// format can hold both.
inline constexpr int large_exponent = 14, small_exponent = -18;

/// The two that cancel and a third term, all in one group. The scheme and group must be known.
Probe beside_large_pair(const Model& model, int exponent, double factor = 1);

/// Probes for one property, made for the model as it is known so far.
struct Study {
  const char* finding;  ///< What it means if no model gives the answers.
  Probes (*make)(const Model& model);
};

/// In the order in which they must be run, once `fraction_bits` is known.
std::span<const Study> studies();

}  // namespace hawk::tensorcore
