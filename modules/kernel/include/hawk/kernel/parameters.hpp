// A kernel's parameters taken together.
#pragma once

#include "hawk/kernel/arguments.hpp"

namespace hawk::detail {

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
struct States {};
template <class First, class... Rest>
struct States<First, Rest...> {
  typename Access<First>::State first;
  States<Rest...> rest;
};

template <class... Parameters>
struct Arguments {
  template <Role Wanted>
  static constexpr int count = ((Access<Parameters>::role == Wanted ? 1 : 0) + ...);
  static_assert(count<Role::sample> <= 1, "a kernel has at most one Sample");
  static constexpr int rank =
      ((Access<Parameters>::role == Role::sample ? Access<Parameters>::rank : 0) + ...);
  static constexpr bool has_stencil = ((Access<Parameters>::reach >= 0) || ...);
  static constexpr bool has_lanes = count<Role::sum> + count<Role::min> + count<Role::max> > 0;
  static constexpr bool samples_share_outputs = count<Role::out_view> + count<Role::sum_view> > 0;
  using State = States<Parameters...>;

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

template <class Kernel, int Rank, class First, class... Rest, class... Taken>
HAWK_FUNCTION void run_sample(const Slots<First, Rest...>& slots, States<First, Rest...>& states,
                              const Cursor<Rank>& at, Taken&... taken) {
  Access<First> access(slots.first, states.first, at);
  if constexpr (sizeof...(Rest) == 0) {
    Kernel::sample(taken.get()..., access.get());
  } else {
    run_sample<Kernel>(slots.rest, states.rest, at, taken..., access);
  }
}

template <class First, class... Rest>
HAWK_FUNCTION void finish(const Slots<First, Rest...>& slots, States<First, Rest...>& states) {
  states.first.finish(slots.first);
  if constexpr (sizeof...(Rest) > 0) finish(slots.rest, states.rest);
}

/// The kernel must have a Sample.
template <class First, class... Rest>
HAWK_FUNCTION const long long* shape_of_samples(const Slots<First, Rest...>& slots) {
  if constexpr (Access<First>::role == Role::sample) {
    return slots.first.shape;
  } else {
    return shape_of_samples(slots.rest);
  }
}

/// `Count` is the narrowest type that holds the index, since a GPU divides wide ones slowly.
template <class Count, class Arguments>
HAWK_FUNCTION Sample<Arguments::rank> sample_at(const Arguments& arguments, Count flat) {
  Sample<Arguments::rank> sample{static_cast<long long>(flat), {}, false};
  if constexpr (Arguments::rank > 1) {
    const long long* shape = shape_of_samples(arguments.slots);
    for (int axis = Arguments::rank - 1; axis > 0; --axis) {
      sample.position[axis] = flat % static_cast<Count>(shape[axis]);
      flat /= static_cast<Count>(shape[axis]);
    }
  }
  sample.position[0] = flat;
  return sample;
}

/// With `static_shapes`, HAWK_SIZES lists how many numbers each argument has. Else this is -1.
template <class... Parameters>
HAWK_DETAIL_CONSTANT long long count_samples(const Arguments<Parameters...>*) {
#ifdef HAWK_SIZES
  const long long sizes[] = {HAWK_SIZES};
  const Role roles[] = {Access<Parameters>::role...};
  const long long widths[] = {numbers_in<typename Access<Parameters>::Value>...};
  constexpr int count = sizeof...(Parameters);
  if (sizeof sizes / sizeof *sizes !=
      count - Arguments<Parameters...>::template count<Role::sample>)
    return -1;
  for (int i = 0, argument = 0; i < count; argument += roles[i++] != Role::sample) {
    if (roles[i] == Role::in || roles[i] == Role::out) return sizes[argument] / widths[i];
  }
#endif
  return -1;
}
template <class Arguments>
constexpr long long fixed_samples = count_samples(static_cast<const Arguments*>(nullptr));

}  // namespace hawk::detail
