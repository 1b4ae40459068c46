// How a sample gets its arguments. Bundles hold this layout, so it never changes:
//
//   arguments := samples:i64 slot*      a slot starts at a multiple of 8 bytes, and holds an
//                                       array's address or a Param's value
#pragma once

#include "hawk/kernel/vector.hpp"

namespace hawk::detail {

enum class Role { in, param, out };

/// One sample of an array. It is a copy, so an input may also be passed as an output.
template <class Item>
struct Access {
  using Value = Item;
  using Slot = const Item*;
  static constexpr Role role = Role::in;

  HAWK_FUNCTION Access(Slot array, Index index) : value(array[index]) {}
  HAWK_FUNCTION const Item& get() const { return value; }

  Item value;
};

template <class Item>
struct Access<const Item&> : Access<Item> {
  HAWK_FUNCTION Access(const Item* array, Index index) : Access<Item>(array, index) {}
};

/// It is always stored, even if the kernel assigns it only at times, so that loops vectorise.
template <class Item>
struct Access<Mutable<Item>> {
  using Value = Item;
  using Slot = Item*;
  static constexpr Role role = Role::out;

  HAWK_FUNCTION Access(Slot array, Index index) : place(array + index), value(*place) {}
  HAWK_FUNCTION ~Access() { *place = value; }
  HAWK_FUNCTION Item& get() { return value; }

  Item* place;
  Item value;
};

template <class Item>
struct Access<Param<Item>> {
  using Value = Item;
  using Slot = Item;
  static constexpr Role role = Role::param;
  static_assert(alignof(Item) <= 8, "a Param can be aligned to 8 bytes at most");

  HAWK_FUNCTION Access(const Item& slot, Index) : value(slot) {}
  HAWK_FUNCTION Param<Item> get() const { return static_cast<Param<Item>>(value); }

  const Item& value;
};

template <class First, class... Rest>
struct Slots {
  alignas(8) typename Access<First>::Slot first;
  Slots<Rest...> rest;
};
template <class Last>
struct Slots<Last> {
  alignas(8) typename Access<Last>::Slot first;
};

template <class... Parameters>
struct Arguments {
  long long samples;
  Slots<Parameters...> slots;
};

template <class Function>
struct ArgumentsFor;
template <class... Parameters>
struct ArgumentsFor<void(Parameters...)> {
  using Type = Arguments<Parameters...>;
};
template <class Kernel>
using ArgumentsOf = typename ArgumentsFor<decltype(Kernel::sample)>::Type;

/// A kernel whose parameters do not use Real needs no second form.
template <template <class> class Kernel, class Real>
constexpr bool is_needed =
    is_same<Real, float> || !is_same<ArgumentsOf<Kernel<float>>, ArgumentsOf<Kernel<double>>>;

template <class Kernel, class First, class... Rest, class... Taken>
HAWK_FUNCTION void run_sample(const Slots<First, Rest...>& slots, Index index, Taken&... taken) {
  Access<First> access(slots.first, index);
  if constexpr (sizeof...(Rest) == 0) {
    Kernel::sample(taken.get()..., access.get());
  } else {
    run_sample<Kernel>(slots.rest, index, taken..., access);
  }
}

/// With `static_shapes`, HAWK_SIZES lists how many numbers each argument has. Else this is -1.
template <class... Parameters>
HAWK_DETAIL_CONSTANT long long count_samples(const Arguments<Parameters...>*) {
#ifdef HAWK_SIZES
  const long long sizes[] = {HAWK_SIZES};
  const bool is_array[] = {Access<Parameters>::role != Role::param...};
  const long long width[] = {sizeof(typename Access<Parameters>::Value) /
                             sizeof(NumberIn<typename Access<Parameters>::Value>)...};
  for (int i = 0; sizeof sizes == sizeof width && i < static_cast<int>(sizeof is_array); ++i) {
    if (is_array[i]) return sizes[i] / width[i];
  }
#endif
  return -1;
}
template <class Arguments>
constexpr long long fixed_samples = count_samples(static_cast<const Arguments*>(nullptr));

}  // namespace hawk::detail
