#include "python/native/forms.hpp"

#include <algorithm>
#include <utility>

#include "modules/runtime/layout.hpp"

namespace hawk::python {
namespace {

std::optional<runtime::Lengths> samples_of(const Array* array, int item_rank) {
  if (!array || item_rank < 0) return std::nullopt;
  const auto lengths = array->shape.lengths();
  if (std::cmp_less(lengths.size(), item_rank)) return std::nullopt;
  return lengths.first(lengths.size() - item_rank);
}

}  // namespace

Forms forms_of(std::span<const Argument> arguments, const ItemRanks& item_ranks) {
  const auto array_at = [&](std::size_t i) {
    return i < arguments.size() ? runtime::array_in(arguments[i]) : nullptr;
  };
  Forms forms;
  const Samples* given = arguments.empty() ? nullptr : runtime::samples_in(arguments.back());
  if (given) forms.samples = given->shape;
  bool do_fit = true;
  for (std::size_t i = 0; i < item_ranks.size(); ++i) {
    if (const auto own = samples_of(array_at(i), item_ranks[i]))
      do_fit &= runtime::broadcast(forms.samples, *own);
  }
  forms.key += static_cast<char>(forms.samples.lengths().size());
  for (std::size_t i = 0; i < item_ranks.size(); ++i) {
    if (item_ranks[i] == is_a_value) continue;
    const Array* array = array_at(i);
    std::array<char, 4> form{};
    if (array) {
      const auto own = samples_of(array, item_ranks[i]);
      const bool is_broadcast = do_fit && own && !std::ranges::equal(*own, forms.samples.lengths());
      form = {array->dtype.kind, static_cast<char>(std::min(array->dtype.bytes, 127U)),
              static_cast<char>(array->shape.lengths().size()),
              static_cast<char>(is_broadcast || !array->is_contiguous)};
    }
    forms.key.append(form.data(), form.size());
  }
  return forms;
}

}  // namespace hawk::python
