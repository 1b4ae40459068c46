// The text that tells a loader what an entry point takes. It is the constant
// hawk_signature_<symbol>, and is empty for an entry point that is not needed.
//
//   signature := "1" index_bytes block_size fixed_samples "\n" parameter ("," parameter)* "\n"
//                name "\n" declaration
//   parameter := role ("f" | "h" | "i" | "u" | "b" | "x") bytes rows columns
//   role      := "in" | "param" | "out" | "strided" | "sum" | "min" | "max"
//              | "view" | "strided-view" | "out-view" | "sum-view" | "sample"
//
// Words are parted by spaces. A dimension that is not there is 0, and the last five roles have
// their rank as their rows. fixed_samples is -1 unless the shapes are static, "h" is bfloat16, "x"
// is a struct, and the declaration is the parameter list as it was written.
#pragma once

#include "hawk/kernel/entry.hpp"

namespace hawk::detail {

HAWK_DETAIL_CONSTANT const char* name_of(Role role) {
  const char* names[] = {"in",       "param",    "out", "strided", "view", "strided-view",
                         "out-view", "sum-view", "sum", "min",     "max",  "sample"};
  return names[static_cast<int>(role)];
}

template <class Item>
HAWK_DETAIL_CONSTANT const char* kind_of() {
  if constexpr (is_floating<Item> || is_same<Item, Half>) {
    return " f";
  } else if constexpr (is_same<Item, BFloat16>) {
    return " h";
  } else if constexpr (__is_class(Item) || __is_union(Item) || __is_enum(Item)) {
    return " x";
  } else if constexpr (is_same<Item, bool>) {
    return " b";
  } else {
    static_assert(static_cast<Item>(0.5) == 0, "a parameter holds floats, doubles or integers");
    return static_cast<Item>(-1) < static_cast<Item>(1) ? " i" : " u";
  }
}

template <class Parameter, class Text>
HAWK_DETAIL_CONSTANT void add_parameter(Text& text) {
  using Shape = Layout<typename Access<Parameter>::Value>;
  using Number = typename Shape::Number;
  constexpr Role role = Access<Parameter>::role;
  static_assert(Shape::rank <= 2, "a parameter is a number, a Vector or a Matrix");
  static_assert(kind_of<Number>()[1] != 'x' || (role == Role::param && Shape::rank == 0),
                "only a Param can be a struct");
  static_assert(Access<Parameter>::rank == 0 || Shape::rank == 0, "a whole array holds numbers");
  text.add(name_of(role)).add(kind_of<Number>()).add_number(sizeof(Number));
  text.add_number(Access<Parameter>::rank + Shape::rows).add_number(Shape::columns).add(",");
}

template <bool IsNeeded, class... Parameters, int Length>
HAWK_DETAIL_CONSTANT auto describe(const Arguments<Parameters...>*,
                                   const char (&declaration)[Length]) {
  static_assert(((Access<Parameters>::role != Role::param) || ...), "a kernel needs an array");
  static_assert(sizeof(Arguments<Parameters...>) <= 4096, "the Params exceed 4096 bytes");
  Text<IsNeeded ? 40 + (36 * sizeof...(Parameters)) + Length : 1> text;
  if constexpr (IsNeeded) {
    text.add("1").add_number(sizeof(Index)).add_number(block_size);
    text.add_number(fixed_samples<Arguments<Parameters...>>).add("\n");
    (add_parameter<Parameters>(text), ...);
    --text.length;
    text.add("\n").add(declaration);
  }
  return text;
}

#if HAWK_ON_GPU
#define HAWK_DETAIL_KEPT __device__ __attribute__((used))
#else
#define HAWK_DETAIL_KEPT __attribute__((used, visibility("default")))
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HAWK_DETAIL_SIGNATURE(symbol, kernel, is_needed, declaration)               \
  extern "C" {                                                                      \
  HAWK_DETAIL_KEPT auto symbol = hawk::detail::describe<is_needed>(                 \
      static_cast<const hawk::detail::ArgumentsOf<kernel>*>(nullptr), declaration); \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace hawk::detail
