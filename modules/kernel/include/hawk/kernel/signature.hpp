// The text that tells a loader what an entry point takes. It is the constant
// hawk_signature_<symbol>, and is empty for an entry point that is not needed.
//
//   signature := "1" index_bytes block_size fixed_samples "\n" parameter ("," parameter)* "\n"
//                name "\n" declaration
//   parameter := ("in" | "param" | "out") ("f" | "i" | "u" | "b" | "x") bytes rows columns
//
// Words are parted by spaces. A dimension that is not there is 0, fixed_samples is -1 unless the
// shapes are static, "x" is a struct, and the declaration is the parameter list as it was written.
#pragma once

#include "hawk/kernel/entry.hpp"

namespace hawk::detail {

template <int Capacity>
struct Text {
  char characters[Capacity] = {};
  int length = 0;

  HAWK_DETAIL_CONSTANT Text& add(const char* text) {
    while (*text) characters[length++] = *text++;
    return *this;
  }
  HAWK_DETAIL_CONSTANT Text& add_number(long long number) {
    add(number < 0 ? " -" : " ");
    const long long size = number < 0 ? -number : number;
    long long unit = 1;
    while (size / unit >= 10) unit *= 10;
    for (; unit > 0; unit /= 10) characters[length++] = static_cast<char>('0' + (size / unit % 10));
    return *this;
  }
};

template <class Item>
HAWK_DETAIL_CONSTANT const char* kind_of() {
  if constexpr (__is_class(Item) || __is_union(Item) || __is_enum(Item)) {
    return " x";
  } else if constexpr (is_same<Item, bool>) {
    return " b";
  } else if constexpr (is_same<Item, float> || is_same<Item, double>) {
    return " f";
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
  text.add(role == Role::in ? "in" : role == Role::out ? "out" : "param").add(kind_of<Number>());
  text.add_number(sizeof(Number)).add_number(Shape::rows).add_number(Shape::columns).add(",");
}

template <bool IsNeeded, class... Parameters, int Length>
HAWK_DETAIL_CONSTANT auto describe(const Arguments<Parameters...>*,
                                   const char (&declaration)[Length]) {
  static_assert(((Access<Parameters>::role != Role::param) || ...), "a kernel needs an array");
  static_assert(sizeof(Arguments<Parameters...>) <= 4096, "the Params exceed 4096 bytes");
  Text<IsNeeded ? 40 + (32 * sizeof...(Parameters)) + Length : 1> text;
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
#define HAWK_DETAIL_SIGNATURE(symbol, kernel, real, declaration)                                \
  extern "C" {                                                                                  \
  HAWK_DETAIL_KEPT auto symbol = hawk::detail::describe<hawk::detail::is_needed<kernel, real>>( \
      static_cast<const hawk::detail::ArgumentsOf<kernel<real>>*>(nullptr), declaration);       \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace hawk::detail
