//   either     := both (("||" | "or") both)*
//   both       := negation (("&&" | "and") negation)*
//   negation   := "not" negation | comparison
//   comparison := sum (("==" | "!=" | "<" | "<=" | ">" | ">=") sum)*     chained as in Python
//   sum        := product (("+" | "-") product)*
//   product    := operand (("*" | "/" | "//" | "%") operand)*
//   operand    := integer | name | quoted | ("-" | "!") operand | "(" either ")" | extreme
//   extreme    := ("min" | "max") "(" either ("," either)* ")"
#include "modules/tune/constraint.hpp"

#include <algorithm>
#include <utility>

namespace hawk::tuning {
namespace {

using Operand = Constraint::Operand;
using Node = Constraint::Node;
using Integer = std::int64_t;

constexpr std::size_t most_constraint_bytes = 1000;

struct Undefined {};

Integer number(const Operand& operand) {
  if (const auto* value = std::get_if<Integer>(&operand)) return *value;
  throw Error(ErrorKind::setting, quote(std::get<std::string_view>(operand)) +
                                      " is not an integer, and takes only == and !=");
}

Integer calculate(char sign, Integer a, Integer b) {
  Integer result = 0;
  const bool is_undefined = sign == '+'   ? __builtin_add_overflow(a, b, &result)
                            : sign == '-' ? __builtin_sub_overflow(a, b, &result)
                            : sign == '*' ? __builtin_mul_overflow(a, b, &result)
                                          : b == 0 || (a == INT64_MIN && b == -1);
  if (is_undefined) throw Undefined();
  return sign == '/' ? a / b : sign == '%' ? a % b : result;
}

bool compare(const std::string& sign, const Operand& a, const Operand& b) {
  if (sign == "==" || sign == "!=") return (a == b) == (sign == "==");
  if (number(a) == number(b)) return sign.ends_with('=');
  return (number(a) < number(b)) == sign.starts_with('<');
}

class Parser {
 public:
  Parser(std::string_view text, const Strings& names) : rest_(text), names_(names) { advance(); }

  Node parse() {
    auto root = either();
    if (!token_.empty()) refuse_token();
    return root;
  }

 private:
  std::string advance() {
    const auto is_word = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    rest_ = trim(rest_);
    std::size_t length = std::ranges::find_if_not(rest_, is_word) - rest_.begin();
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      length = rest_.find(rest_.front(), 1) + 1;
      if (length == 0) throw Error(ErrorKind::setting, "a quote is never closed");
    } else if (length == 0) {
      length = contains(split("|| && == != <= >= //", " "), rest_.substr(0, 2)) ? 2 : 1;
    }
    const auto next = rest_.substr(0, length);
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  // Consumes and returns the current token if it is one of `choices`. Otherwise returns "".
  std::string take(std::string_view choices) {
    return contains(split(choices, " "), token_) ? advance() : "";
  }

  [[noreturn]] void refuse_token() const {
    throw Error(ErrorKind::setting,
                token_.empty() ? "it ends too soon" : quote(token_) + " is not expected there");
  }

  Node logic(std::string_view signs, bool decides, Node (Parser::*part)()) {
    auto left = (this->*part)();
    while (!take(signs).empty()) {
      left = [left, right = (this->*part)(), decides](const Config& config) -> Operand {
        return (number(left(config)) != 0) == decides ? decides : number(right(config)) != 0;
      };
    }
    return left;
  }
  Node either() { return logic("|| or", true, &Parser::both); }
  Node both() { return logic("&& and", false, &Parser::negation); }

  static Node negate(const Node& inner) {
    return [inner](const Config& config) -> Operand { return number(inner(config)) == 0; };
  }
  Node negation() { return take("not").empty() ? comparison() : negate(negation()); }

  Node comparison() {
    Node left = sum(), chain;
    for (std::string sign; !(sign = take("== != < <= > >=")).empty();) {
      const auto right = sum();
      chain = [chain, left, sign, right](const Config& config) -> Operand {
        return (!chain || number(chain(config)) != 0) && compare(sign, left(config), right(config));
      };
      left = right;
    }
    return chain ? chain : left;
  }

  Node arithmetic(std::string_view signs, Node (Parser::*part)()) {
    auto left = (this->*part)();
    for (std::string sign; !(sign = take(signs)).empty();) {
      left = [left, sign, right = (this->*part)()](const Config& config) -> Operand {
        return calculate(sign.front(), number(left(config)), number(right(config)));
      };
    }
    return left;
  }
  Node sum() { return arithmetic("+ -", &Parser::product); }
  Node product() { return arithmetic("* / // %", &Parser::operand); }

  Node extreme(bool is_least) {
    advance();
    auto left = either();
    while (!take(",").empty()) {
      left = [left, right = either(), is_least](const Config& config) -> Operand {
        const Integer a = number(left(config)), b = number(right(config));
        return is_least ? std::min(a, b) : std::max(a, b);
      };
    }
    if (take(")").empty()) refuse_token();
    return left;
  }

  Node operand() {
    if ((token_ == "min" || token_ == "max") && trim(rest_).starts_with('(')) {
      return extreme(advance() == "min");
    }
    if (!take("!").empty()) return negate(operand());
    if (!take("-").empty()) {
      return [inner = operand()](const Config& config) -> Operand {
        return calculate('-', 0, number(inner(config)));
      };
    }
    if (!take("(").empty()) {
      auto inner = either();
      if (take(")").empty()) refuse_token();
      return inner;
    }
    if (token_.starts_with('"') || token_.starts_with('\'')) {
      return [text = advance()](const Config&) -> Operand {
        return std::string_view(text).substr(1, text.size() - 2);
      };
    }
    if (const auto value = integer_in(token_))
      return advance(), [value](const Config&) -> Operand { return *value; };
    if (token_.empty() ||
        (!std::isalpha(static_cast<unsigned char>(token_.front())) && token_.front() != '_'))
      refuse_token();
    if (!contains(names_, token_)) {
      throw Error(
          ErrorKind::setting,
          quote(token_) + " is no tunable" +
              (names_.empty() ? "" : "; did you mean " + quote(nearest(token_, names_)) + "?"));
    }
    return [name = advance()](const Config& config) {
      const std::string& text = config.at(name);
      const auto value = integer_in(text);
      return value ? Operand(*value) : Operand(std::string_view(text));
    };
  }

  std::string_view rest_;
  const Strings& names_;
  std::string token_;
};

[[noreturn]] void refuse_constraint(const std::string& text, const Error& error) {
  throw Error(ErrorKind::setting,
              "in the constraint " + quote(text.substr(0, 200)) + ", " + error.what());
}

}  // namespace

Constraint::Constraint(std::string text, const Strings& names) : text_(std::move(text)) {
  try {
    if (text_.size() > most_constraint_bytes)
      throw Error(ErrorKind::setting, "the limit is 1000 characters");
    root_ = Parser(text_, names).parse();
  } catch (const Error& error) {
    refuse_constraint(text_, error);
  }
}

bool Constraint::holds_for(const Config& config) const try {
  return number(root_(config)) != 0;
} catch (const Undefined&) {
  return false;
} catch (const Error& error) {
  refuse_constraint(text_, error);
}

std::optional<std::int64_t> integer_in(const std::string& text) {
  char* end = nullptr;
  errno = 0;
  const auto value = std::strtoll(text.c_str(), &end, holds(text, "0x") ? 16 : 10);
  return text.empty() || *end || errno ? std::nullopt : std::optional(value);
}

}  // namespace hawk::tuning
