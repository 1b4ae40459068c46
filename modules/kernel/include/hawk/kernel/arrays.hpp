// The parameters that see more than one sample of a contiguous array.
#pragma once

#include "hawk/kernel/failure.hpp"

namespace hawk {

/// Where a sample lies among all samples. It takes no argument. With `Rank` 0 the samples can have
/// any shape, and only the flat index is known.
template <int Rank = 0>
struct Sample {
  /// The position in row-major order.
  HAWK_FUNCTION long long index() const { return flat; }
  HAWK_FUNCTION long long index(int axis) const {
    return position[detail::checked_index(axis, Rank)];
  }

  long long flat;
  long long position[Rank > 0 ? Rank : 1];
  /// If it is set, no Stencil reaches past an edge from here. The host runs such samples in a loop
  /// of their own, so a test for the border that asks this first costs nothing there.
  bool is_interior;
};

/// A whole array. It is an input if `Item` is const. Only with `IsStrided` does it take an array
/// that is not contiguous.
template <class Item, int Rank, bool IsStrided = false>
struct ArrayView {
  static_assert(Rank >= 1 && Rank <= 8, "an array has 1 to 8 dimensions");

  /// An item, or a view with one dimension less. An index out of range fails the kernel.
  HAWK_FUNCTION decltype(auto) operator[](long long index) const {
    return unchecked(detail::checked_index(index, shape[0]));
  }

  HAWK_FUNCTION decltype(auto) unchecked(long long index) const {
    if constexpr (Rank == 1) {
      return data[IsStrided ? index * strides[0] : index];
    } else {
      ArrayView<Item, Rank - 1, IsStrided> row;
      row.data = data + (index * strides[0]);
      for (int axis = 1; axis < Rank; ++axis) {
        row.shape[axis - 1] = shape[axis];
        row.strides[axis - 1] = strides[axis];
      }
      return row;
    }
  }

  Item* data;
  long long shape[Rank];
  long long strides[Rank];  ///< They count items.
};

/// A whole array that is read up to `Reach` places from the sample's own, along each axis. Away
/// from the edges those reads need no check, so the host's loop vectorises. The kernel must also
/// have a `Sample<Rank>`.
template <class Item, int Rank, int Reach = 1>
struct Stencil : ArrayView<const Item, Rank> {
  /// The item at these offsets from the sample. One beyond the array's edge fails the kernel.
  template <class... Offsets>
  HAWK_FUNCTION Item near(Offsets... offsets) const {
    static_assert(sizeof...(offsets) == Rank, "near takes one offset for each axis");
    const long long steps[] = {offsets...};
    const Item* place = this->data;
    for (int axis = 0; axis < Rank; ++axis) {
      const long long index = sample.position[axis] + steps[axis];
      const bool is_safe = sample.is_interior && steps[axis] >= -Reach && steps[axis] <= Reach;
      if (!is_safe) detail::checked_index(index, this->shape[axis]);
      place += axis == Rank - 1 ? index : index * this->strides[axis];
    }
    return *place;
  }

  Sample<Rank> sample;
};

/// One sample of an input that may be strided, transposed or broadcast. If the samples have more
/// than one dimension, the kernel must also have a `Sample<Rank>`.
template <class Item>
struct Strided {
  Item value;
};

}  // namespace hawk
