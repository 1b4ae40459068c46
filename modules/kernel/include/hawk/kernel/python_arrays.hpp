// Arrays with NumPy's meaning, for the code that @hawk.kernel generates.
#pragma once

#include "hawk/kernel/python_numbers.hpp"
#include "hawk/kernel/reductions.hpp"

namespace hawk::python {

using detail::Reduction;

/// Converts between a number as an array holds it and as a kernel works with it.
template <class To, class From>
HAWK_FUNCTION To convert(From from, const char* subject = nullptr, Line line = {}) {
  const auto to = static_cast<To>(from);
  if constexpr (detail::is_same<From, Bits> && detail::is_same<To, Int>) {
    checked(to < 0, to, line);
  } else if constexpr (detail::is_same<From, Int> && !__is_class(To) && !detail::is_floating<To>) {
    if (static_cast<Int>(to) != from || (detail::is_same<To, Bits> && from < 0)) {
      detail::raise({"an integer is out of range", line.number, subject, true, from});
    }
  }
  return to;
}

template <class To, class From, int Length>
HAWK_FUNCTION auto convert(const Vector<From, Length>& from, const char* subject = nullptr,
                           Line line = {}) {
  Vector<decltype(convert<To>(from.items[0], subject)), Length> to;
  for (int i = 0; i < Length; ++i) to.items[i] = convert<To>(from.items[i], subject, line);
  return to;
}

/// An item or a row of a whole array. `is_safe` says that the index is known to be in range.
template <class View>
HAWK_FUNCTION decltype(auto) item(const View& view, Int given, const char* subject,
                                  bool is_safe = false, Line line = {}) {
  return view.unchecked(is_safe ? given : index(given, view.shape[0], subject, line));
}

/// `view[int(x)]`, as in a histogram.
template <class View>
HAWK_FUNCTION decltype(auto) item_at_float(const View& view, double x, const char* subject,
                                           Line line = {}) {
#if !HAWK_ON_GPU && defined(__x86_64__)
  // The instruction gives a negative number for whatever does not fit, so one test does for two.
  using Pair = double __attribute__((vector_size(16)));
  const Int place = __builtin_ia32_cvttsd2si64(Pair{x, x});
  if (__builtin_expect(detail::is_within(place, view.shape[0]), 1)) return view.unchecked(place);
#endif
  return item(view, to_int(hawk::trunc(x), line), subject, false, line);
}

template <class View>
HAWK_FUNCTION Int size(const View& view) {
  Int product = 1;
  for (const Int length : view.shape) product *= length;
  return product;
}

/// `view[start:stop]`.
template <class View>
HAWK_FUNCTION View slice(View view, Int start, Int stop) {
  const Int length = view.shape[0];
  start = start < 0 ? hawk::max<Int>(start + length, 0) : hawk::min(start, length);
  stop = stop < 0 ? hawk::max<Int>(stop + length, 0) : hawk::min(stop, length);
  view.data += start * view.strides[0];
  view.shape[0] = hawk::max<Int>(stop - start, 0);
  return view;
}

template <class View>
HAWK_FUNCTION View with_length(const View& row, Int length, const char* subject, Line line = {}) {
  if (row.shape[0] != length) {
    detail::raise({"a row is not as long as the vector that it meets", line.number, subject, true,
                   row.shape[0]});
  }
  return row;
}

/// A row of a whole array, where a vector is needed.
template <class To, int Length, class View>
HAWK_FUNCTION Vector<To, Length> to_vector(const View& row, const char* subject, Line line = {}) {
  with_length(row, Length, subject, line);
  Vector<To, Length> vector;
  for (int i = 0; i < Length; ++i) vector.items[i] = convert<To>(row.unchecked(i), subject, line);
  return vector;
}

template <Reduction How, class To>
HAWK_FUNCTION To combined(To so_far, To next, Line line) {
  if constexpr (How == Reduction::sum && detail::is_same<To, Int>) {
    return add(so_far, next, line);
  } else {
    return detail::combined<How>(so_far, next);
  }
}

/// `sum`, `min` or `max` of a row of a whole array, in order.
template <Reduction How, class To, class View>
HAWK_FUNCTION To reduce(const View& row, Line line = {}) {
  require(How == Reduction::sum || row.shape[0] > 0, "min or max is given no numbers", line);
  To result = 0;
  for (Int i = 0; i < row.shape[0]; ++i) {
    const To next = convert<To>(row.unchecked(i), nullptr, line);
    result = i == 0 ? next : python::combined<How>(result, next, line);
  }
  return result;
}

template <Reduction How, class To, class Number, int Length>
HAWK_FUNCTION To reduce(const Vector<Number, Length>& vector, Line line = {}) {
  return reduce<How, To>(ArrayView<const Number, 1>{vector.items, {Length}, {1}}, line);
}

/// What to add in order to subtract. Integers wrap, as they do in a sum.
template <class Number>
HAWK_FUNCTION Number negated(Number value) {
  using Wrapping = detail::Either<detail::is_floating<Number>, Number, Bits>;
  return static_cast<Number>(Wrapping(0) - static_cast<Wrapping>(value));
}
template <class Item, int Length>
HAWK_FUNCTION Vector<Item, Length> negated(Vector<Item, Length> all) {
  for (Item& each : all.items) each = negated(each);
  return all;
}

}  // namespace hawk::python
