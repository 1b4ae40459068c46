// How a sample gets its arguments. Bundles hold this layout, so it never changes:
//
//   arguments := samples:i64 slot*             each slot starts at a multiple of 8 bytes
//   slot      := address                       of a sample, a Mutable, or a Sum, Min or Max of one
//              | value                         of a Param
//              | address strides:i64*10        of a Strided: along the samples' axes, then its own
//              | address shape:i64* strides:i64*    of a whole array
//              | shape:i64*                    of a Sample, with at least one length
#pragma once

#include "hawk/kernel/half.hpp"
#include "hawk/kernel/reductions.hpp"

namespace hawk::detail {

enum class Role {
  in,
  param,
  out,
  strided,
  view,
  strided_view,
  out_view,
  sum_view,
  sum,
  min,
  max,
  sample
};

/// The sample that is being run.
template <int Rank>
struct Cursor {
  Sample<Rank> sample;
  int lane;
};

/// What an Access has unless it says otherwise.
struct AccessDefaults {
  /// What a thread keeps from one sample to the next.
  struct State {
    template <class Slot>
    HAWK_FUNCTION void finish(const Slot&) {}
  };
  static constexpr int rank = 0;    ///< Of a whole array, or of the samples for a Sample.
  static constexpr int reach = -1;  ///< Of a Stencil.
};

/// One sample of an array. It is a copy, so an input may also be passed as an output.
template <class Item>
struct Access : AccessDefaults {
  using Value = Item;
  using Slot = const Item*;
  static constexpr Role role = Role::in;

  template <int Rank>
  HAWK_FUNCTION Access(Slot array, State&, const Cursor<Rank>& at) : value(array[at.sample.flat]) {}
  HAWK_FUNCTION const Item& get() const { return value; }

  Item value;
};

template <class Item>
struct Access<const Item&> : Access<Item> {
  template <class State, int Rank>
  HAWK_FUNCTION Access(const typename Access<Item>::Slot& slot, State& state,
                       const Cursor<Rank>& at)
      : Access<Item>(slot, state, at) {}
};

/// It is always stored, even if the kernel assigns it only at times, so that loops vectorise.
template <class Item>
struct Access<Mutable<Item>> : AccessDefaults {
  using Value = Item;
  using Slot = Item*;
  static constexpr Role role = Role::out;

  template <int Rank>
  HAWK_FUNCTION Access(Slot array, State&, const Cursor<Rank>& at)
      : place(array + at.sample.flat), value(*place) {}
  HAWK_FUNCTION ~Access() { *place = value; }
  HAWK_FUNCTION Item& get() { return value; }

  Item* place;
  Item value;
};

template <class Item>
struct Access<Param<Item>> : AccessDefaults {
  using Value = Item;
  using Slot = Item;
  static constexpr Role role = Role::param;
  static_assert(alignof(Item) <= 8, "a Param can be aligned to 8 bytes at most");

  template <int Rank>
  HAWK_FUNCTION Access(const Item& slot, State&, const Cursor<Rank>&) : value(slot) {}
  HAWK_FUNCTION Param<Item> get() const { return static_cast<Param<Item>>(value); }

  const Item& value;
};

template <class Number>
HAWK_FUNCTION void gather(Number& value, const Number* from, const long long*) {
  value = *from;
}
template <class Item, int Length>
HAWK_FUNCTION void gather(Vector<Item, Length>& value, const NumberIn<Item>* from,
                          const long long* strides) {
  for (int i = 0; i < Length; ++i) gather(value.items[i], from + (i * strides[0]), strides + 1);
}

template <class Item>
struct Access<Strided<Item>> : AccessDefaults {
  using Value = Item;
  struct Slot {
    const NumberIn<Item>* data;
    long long strides[10];
  };
  static constexpr Role role = Role::strided;

  template <int Rank>
  HAWK_FUNCTION Access(const Slot& slot, State&, const Cursor<Rank>& at) {
    constexpr int axes = Rank > 0 ? Rank : 1;
    long long offset = 0;
    for (int axis = 0; axis < axes; ++axis) offset += at.sample.position[axis] * slot.strides[axis];
    gather(item.value, slot.data + offset, slot.strides + axes);
  }
  HAWK_FUNCTION const Strided<Item>& get() const { return item; }

  Strided<Item> item;
};

/// A whole array, whose parameter is its slot.
template <class Parameter, class Number, int ArrayRank, Role ItsRole>
struct WholeAccess : AccessDefaults {
  using Value = Number;
  using Slot = Parameter;
  static constexpr Role role = ItsRole;
  static constexpr int rank = ArrayRank;

  template <int Rank>
  HAWK_FUNCTION WholeAccess(const Slot& slot, State&, const Cursor<Rank>&) : array(slot) {}
  HAWK_FUNCTION const Parameter& get() const { return array; }

  const Parameter& array;
};

template <class Number, int Rank, bool IsStrided>
struct Access<ArrayView<const Number, Rank, IsStrided>>
    : WholeAccess<ArrayView<const Number, Rank, IsStrided>, Number, Rank,
                  IsStrided ? Role::strided_view : Role::view> {
  using Access::WholeAccess::WholeAccess;
};

template <class Number, int Rank, bool IsStrided>
struct Access<ArrayView<Number, Rank, IsStrided>>
    : WholeAccess<ArrayView<Number, Rank>, Number, Rank, Role::out_view> {
  static_assert(!IsStrided, "an output must be contiguous");
  using Access::WholeAccess::WholeAccess;
};

template <class Number, int Rank>
struct Access<Sum<ArrayView<Number, Rank>>>
    : WholeAccess<Sum<ArrayView<Number, Rank>>, Number, Rank, Role::sum_view> {
  static_assert(is_reducible<Number>, "many samples can share only numbers of 32 or 64 bits");
  using Access::WholeAccess::WholeAccess;
};

template <class Number, int Rank, int Reach>
struct Access<Stencil<Number, Rank, Reach>> : AccessDefaults {
  using Value = Number;
  using Slot = ArrayView<const Number, Rank>;
  static constexpr Role role = Role::view;
  static constexpr int rank = Rank, reach = Reach;

  template <int SampleRank>
  HAWK_FUNCTION Access(const Slot& slot, State&, const Cursor<SampleRank>& at)
      : stencil{slot, at.sample} {
    static_assert(SampleRank == Rank, "a Stencil needs a Sample of the same rank");
  }
  HAWK_FUNCTION const Stencil<Number, Rank, Reach>& get() const { return stencil; }

  Stencil<Number, Rank, Reach> stencil;
};

template <int Rank>
struct Access<Sample<Rank>> : AccessDefaults {
  using Value = long long;
  struct Slot {
    long long shape[Rank > 0 ? Rank : 1];
  };
  static constexpr Role role = Role::sample;
  static constexpr int rank = Rank;

  HAWK_FUNCTION Access(const Slot&, State&, const Cursor<Rank>& at) : sample(at.sample) {}
  HAWK_FUNCTION const Sample<Rank>& get() const { return sample; }

  const Sample<Rank>& sample;
};

template <Reduction How, class Item>
struct Access<Reduced<How, Item>> : AccessDefaults {
  using Value = Item;
  using Slot = NumberIn<Item>*;
  using State = Partials<How, NumberIn<Item>, numbers_in<Item>>;
  static constexpr Role role = How == Reduction::sum   ? Role::sum
                               : How == Reduction::min ? Role::min
                                                       : Role::max;

  template <int Rank>
  HAWK_FUNCTION Access(Slot, State& state, const Cursor<Rank>& at)
      : result{state.parts + at.lane} {}
  HAWK_FUNCTION const Reduced<How, Item>& get() const { return result; }

  Reduced<How, Item> result;
};

}  // namespace hawk::detail
