// What a @hawk.kernel's translation depends on, beside its text: the forms of a call's arrays.
#pragma once

#include "hawk/arguments.hpp"
#include "python/native/support.hpp"

namespace hawk::python {

/// For each parameter, the rank of one sample's part of its array, or one of these.
using ItemRanks = std::vector<int>;
inline constexpr int is_a_value = -1, is_not_per_sample = -2;

struct Forms {
  /// The samples' rank, and then four bytes for each parameter that takes an array: its dtype's
  /// kind and size, its rank, and whether it is strided or broadcast. They are zeros if it got no
  /// array.
  std::string key;
  Shape samples;
};

/// It refuses nothing, since the call does that with the parameters' names.
Forms forms_of(std::span<const Argument> arguments, const ItemRanks& item_ranks);

}  // namespace hawk::python
