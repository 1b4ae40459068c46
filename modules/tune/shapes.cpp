#include "modules/tune/shapes.hpp"

#include <bit>
#include <cmath>

#include "modules/runtime/layout.hpp"
#include "modules/runtime/numbers.hpp"
#include "modules/tune/floats.hpp"

namespace hawk::tuning {
namespace {

std::optional<std::uint64_t> length_in(const Bytes& value) {
  const DType type{value.kind, static_cast<std::uint32_t>(value.bytes.size())};
  if (type.kind != DType::integer && type.kind != DType::unsigned_integer) return std::nullopt;
  return static_cast<std::uint64_t>(std::fabs(read_number(type, value.bytes, 0)));
}

// A length counts as the next power of two.
std::uint64_t class_of(std::uint64_t length, Sharing sharing) {
  if (sharing == Sharing::exact || length == 0) return length;
  return sharing == Sharing::any ? 1 : std::bit_width(length - 1) + 1;
}

}  // namespace

Sharing sharing_of(const ResolvedSettings& settings, bool is_portable) {
  const auto& chosen = settings.text("autotune_shapes");
  if (chosen == "exact" || settings.is_on("static_shapes")) return Sharing::exact;
  if (chosen == "any") return Sharing::any;
  // Only a portable kernel is known to be right for every length in every config.
  return chosen == "auto" && !is_portable ? Sharing::exact : Sharing::power_of_two;
}

std::optional<Sharing> sharing_of(const Context& context, const Request& request) {
  const auto settings = Session(context).resolve(request).settings;
  const bool depends_on_shapes = settings.is_on("static_shapes") ||
                                 settings.is_on("force_autotune") ||
                                 !settings.at("tunables").items.empty();
  return depends_on_shapes ? std::optional(sharing_of(settings, true)) : std::nullopt;
}

std::string shapes_of(std::span<const Argument> arguments, Sharing sharing, bool with_integers) {
  std::string text;
  const auto add = [&](const auto& value) {
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  if (sharing != Sharing::exact) add(sharing);
  for (const Argument& argument : arguments) {
    if (const Array* array = runtime::array_in(argument)) {
      add(runtime::as_in_signature(array->dtype).kind);
      add(array->dtype.bytes);
      add(array->shape.lengths().size());
      for (const std::uint64_t length : array->shape.lengths()) add(class_of(length, sharing));
      continue;
    }
    if (const Samples* samples = runtime::samples_in(argument)) {
      for (const std::uint64_t length : samples->shape.lengths()) add(class_of(length, sharing));
    }
    const auto& value = std::get<Bytes>(argument);
    text += ',';
    const auto length = with_integers ? length_in(value) : std::nullopt;
    if (length && sharing == Sharing::exact) text += value.bytes;
    if (length && sharing != Sharing::exact) add(class_of(*length, sharing));
  }
  return text;
}

std::vector<std::uint64_t> lengths_of(std::span<const Argument> arguments, bool with_integers) {
  std::vector<std::uint64_t> lengths;
  for (const Argument& argument : arguments) {
    if (const Array* array = runtime::array_in(argument)) {
      std::ranges::copy(array->shape.lengths(), std::back_inserter(lengths));
    } else if (const Samples* samples = runtime::samples_in(argument)) {
      std::ranges::copy(samples->shape.lengths(), std::back_inserter(lengths));
    } else if (const auto length = length_in(std::get<Bytes>(argument)); length && with_integers) {
      lengths.push_back(*length);
    }
  }
  return lengths;
}

}  // namespace hawk::tuning
