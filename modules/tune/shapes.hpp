// How the shapes of a call choose its tuning result.
#pragma once

#include "hawk/arguments.hpp"
#include "hawk/ext.hpp"

namespace hawk::tuning {

/// Which lengths share a search's winner.
enum class Sharing : std::uint8_t { exact, power_of_two, any };

Sharing sharing_of(const ResolvedSettings& settings, bool is_portable);
/// For a portable kernel. Returns nullopt if all shapes have the same binary.
std::optional<Sharing> sharing_of(const Context& context, const Request& request);
/// Describes the arrays' dtypes and shapes, alike for all that share a winner. With
/// `with_integers`, the integer arguments count as lengths.
std::string shapes_of(std::span<const Argument> arguments, Sharing sharing,
                      bool with_integers = false);
/// All of those lengths.
std::vector<std::uint64_t> lengths_of(std::span<const Argument> arguments, bool with_integers);

}  // namespace hawk::tuning
