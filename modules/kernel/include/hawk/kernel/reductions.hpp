// Results to which many samples contribute. Each is combined with what its array holds already.
//
// On the host, the runtime divides the samples into pieces by their number alone, gives each piece
// a copy of the result, and combines the copies in order. So a sum needs no atomics, and is the
// same for any number of threads. On a GPU, each block combines its threads' parts and adds them
// atomically.
#pragma once

#include "hawk/kernel/arrays.hpp"
#include "hawk/kernel/floats.hpp"
#include "hawk/kernel/vector.hpp"

namespace hawk {
namespace detail {

enum class Reduction { sum, min, max };

template <class Number>
constexpr bool is_reducible = !__is_class(Number) && (sizeof(Number) == 4 || sizeof(Number) == 8);
template <class Number>
using WordFor = Either<sizeof(Number) == 4, unsigned, unsigned long long>;

/// A sum of floats is kept as a double. One of integers wraps, as in NumPy.
template <Reduction How, class Number>
using Partial =
    Either<How != Reduction::sum, Number, Either<is_floating<Number>, double, WordFor<Number>>>;

/// A NaN in `next` changes neither a least nor a greatest.
template <Reduction How, class Number>
HAWK_FUNCTION Number combined(Number so_far, Number next) {
  if constexpr (How == Reduction::sum) {
    using Wrapping = Either<is_floating<Number>, Number, WordFor<Number>>;
    return static_cast<Number>(static_cast<Wrapping>(so_far) + static_cast<Wrapping>(next));
  } else {
    return (How == Reduction::min ? next < so_far : next > so_far) ? next : so_far;
  }
}

template <Reduction How, class Number>
HAWK_FUNCTION Number identity() {
  if constexpr (How == Reduction::sum) {
    return 0;
  } else if constexpr (is_floating<Number>) {
    return How == Reduction::min ? infinity<Number>() : -infinity<Number>();
  } else {
    constexpr bool is_signed = static_cast<Number>(-1) < static_cast<Number>(1);
    const auto most = static_cast<Number>(~WordFor<Number>() >> (is_signed ? 1 : 0));
    return How == Reduction::min ? most : ~most;
  }
}

template <Reduction How, class Number>
HAWK_FUNCTION void combine_atomically(Number& place, Number value) {
  static_assert(is_reducible<Number>, "many samples can share only numbers of 32 or 64 bits");
  using Word = WordFor<Number>;
#if HAWK_ON_GPU
  if constexpr (How == Reduction::sum) {
    using Added = Either<is_floating<Number>, Number, Word>;
    atomicAdd(reinterpret_cast<Added*>(&place), static_cast<Added>(value));
  } else {
    Word seen = bit_cast<Word>(place), expected = 0;
    do {
      expected = seen;
      const auto next = combined<How>(bit_cast<Number>(seen), value);
      seen = atomicCAS(reinterpret_cast<Word*>(&place), expected, bit_cast<Word>(next));
    } while (seen != expected);
  }
#else
  using Aliasing __attribute__((may_alias)) = Word;
  auto* word = reinterpret_cast<Aliasing*>(&place);
  Word seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &seen,
                                      bit_cast<Word>(combined<How>(bit_cast<Number>(seen), value)),
                                      true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

/// On the host, consecutive samples add to different lanes, so that their loop vectorises.
constexpr int lanes = HAWK_ON_GPU ? 1 : 64;

/// One thread's parts of a result of `Count` numbers.
template <Reduction How, class Number, int Count>
struct Partials {
  static_assert(is_reducible<Number>, "many samples can share only numbers of 32 or 64 bits");
  static_assert(Count <= 64, "a Sum, Min or Max has at most 64 numbers");
  using Part = Partial<How, Number>;

  HAWK_FUNCTION Partials() {
    for (Part& part : parts) part = identity<How, Part>();
  }

  /// Combines them into the result. On a GPU, every thread of the block must call it.
  HAWK_FUNCTION void finish(Number* result) {
    for (int i = 0; i < Count; ++i) {
#if HAWK_ON_GPU
      __shared__ Part of_block[1024];
      of_block[threadIdx.x] = parts[i];
      __syncthreads();
      if (threadIdx.x == 0) {
        for (unsigned thread = 1; thread < blockDim.x; ++thread)
          parts[i] = combined<How>(parts[i], of_block[thread]);
        combine_atomically<How>(result[i], static_cast<Number>(parts[i]));
      }
      __syncthreads();
#else
      Part* own = parts + (static_cast<long long>(i) * lanes);
      for (int half = lanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane)
          own[lane] = combined<How>(own[lane], own[lane + half]);
      }
      result[i] = static_cast<Number>(combined<How>(static_cast<Part>(result[i]), own[0]));
#endif
    }
  }

  Part parts[Count * lanes];
};

template <Reduction How, class Item>
struct Reduced {
  HAWK_FUNCTION void include(const Item& value) const {
    *part = combined<How>(*part, static_cast<Partial<How, Item>>(value));
  }

  Partial<How, Item>* part;
};

template <Reduction How, class Item, int Length>
struct Reduced<How, Vector<Item, Length>> {
  HAWK_FUNCTION Reduced<How, Item> operator[](long long index) const {
    return {part + (checked_index(index, Length) * numbers_in<Item> * lanes)};
  }
  HAWK_FUNCTION void include(const Vector<Item, Length>& value) const {
    for (int i = 0; i < Length; ++i) (*this)[i].include(value.items[i]);
  }

  Partial<How, NumberIn<Item>>* part;
};

/// One item of an array that samples only add to.
template <class Number>
struct Addend {
  HAWK_FUNCTION void include(Number value) const {
    if constexpr (HAWK_ON_GPU) {
      combine_atomically<Reduction::sum>(*place, value);
    } else {
      *place = combined<Reduction::sum>(*place, value);
    }
  }
  HAWK_FUNCTION void operator+=(Number value) const { include(value); }

  Number* place;
};

template <class Number, int Rank>
struct Reduced<Reduction::sum, ArrayView<Number, Rank>> {
  HAWK_FUNCTION auto operator[](long long index) const {
    return unchecked(checked_index(index, shape[0]));
  }
  HAWK_FUNCTION auto unchecked(long long index) const {
    if constexpr (Rank == 1) {
      return Addend<Number>{data + index};
    } else {
      using Row = Reduced<Reduction::sum, ArrayView<Number, Rank - 1>>;
      return bit_cast<Row>(bit_cast<ArrayView<Number, Rank>>(*this).unchecked(index));
    }
  }

  Number* data;
  long long shape[Rank], strides[Rank];
};

template <class Item>
struct NotDeduced {
  using Type = Item;
};

template <class Item>
HAWK_FUNCTION void operator+=(const Reduced<Reduction::sum, Item>& total,
                              const typename NotDeduced<Item>::Type& value) {
  total.include(value);
}

}  // namespace detail

/// A sum over all samples, of a number, a Vector or a Matrix: `total += y`. Of an ArrayView, it is
/// a whole array that samples only add to: `counts[i] += 1`.
template <class Item>
using Sum = detail::Reduced<detail::Reduction::sum, Item>;
/// The least over all samples: `least.include(y)`.
template <class Item>
using Min = detail::Reduced<detail::Reduction::min, Item>;
template <class Item>
using Max = detail::Reduced<detail::Reduction::max, Item>;

/// Adds to an item of a writable ArrayView, which other samples may add to as well.
template <class Number>
HAWK_FUNCTION void atomic_add(Number& place, typename detail::NotDeduced<Number>::Type value) {
  detail::combine_atomically<detail::Reduction::sum>(place, value);
}

}  // namespace hawk
