#include "settings/parse.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>

#include "hawk/error.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"

namespace hawk {
namespace {

[[noreturn]] void refuse(std::string_view value, const std::string& why) {
  throw Error(ErrorKind::setting, quote(value.substr(0, 200)) + " " + why);
}

// A number times the factor of its unit.
std::optional<double> parse_quantity(std::string_view text,
                                     const std::map<std::string, double>& units) {
  // Not from_chars, which would make every process load libm.
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* rest = nullptr;
  double number = ::strtod_l(terminated.c_str(), &rest, plain);
  const auto unit = units.find(lower(trim(rest)));
  if (rest == terminated.c_str() || unit == units.end()) return std::nullopt;
  number *= unit->second;
  return number >= 0 && number < 1e18 ? std::optional(number) : std::nullopt;
}

Strings split_text(SettingType type, const std::string& text) {
  if (type == SettingType::flags || type == SettingType::defines) {
    const auto words = split_words(text);
    if (!words) refuse(text, "has a quote that is never closed");
    return *words;
  }
  if (type == SettingType::paths) return split(text, ":");
  if (type == SettingType::list || type == SettingType::versioned_paths) return split(text, ";");
  return {text};
}

std::string parse_choice(const Row& row, std::string_view text, std::string_view spelled) {
  for (const auto& choice : row.choices) {
    const auto word = lower(text);
    if (contains({word, replace_all(word, "_", "-"), "c++" + word}, lower(choice))) return choice;
  }
  refuse(spelled, "is not one of " + join(row.choices, ", ") + "; did you mean " +
                      quote(nearest(text, row.choices)) + "?");
}

std::string parse_define(std::string_view text) {
  const auto name = define_name(text);
  const auto is_word = [](unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) ||
      !std::ranges::all_of(name, is_word)) {
    refuse(text, "does not start with a macro name; write NAME or NAME=VALUE");
  }
  if (text.ends_with('\\')) refuse(text, "ends with a backslash, which would join two lines");
  return std::string(text);
}

std::string parse_item(const Row& row, std::string_view item, std::string_view base) {
  using enum SettingType;
  const auto word = lower(item);
  switch (row.type) {
    case boolean:
      if (contains({"true", "1", "yes", "on"}, word)) return "true";
      if (contains({"false", "0", "no", "off"}, word)) return "false";
      refuse(item, "is neither true nor false");
    case integer: {
      const auto number = parse_quantity(item, {{"", 1}}).value_or(0.5);
      const auto whole = static_cast<std::uint64_t>(number);
      if (static_cast<double>(whole) != number) refuse(item, "is not a whole number, 0 or more");
      return std::to_string(whole);
    }
    case seconds:
      if (parse_seconds(item).value_or(0) <= 0) refuse(item, "is not a time such as 90 or 10m");
      return std::string(item);
    case size:
      if (parse_size(item).value_or(0) < (1 << 20)) {
        refuse(item, "is not a size of 1MiB or more, such as 500MiB or 5GiB");
      }
      return std::string(item);
    case opt_level:
      return parse_choice(
          row, "O" + word.substr(std::min(word.find_first_not_of("-o"), word.size())), item);
    case choice:
      return parse_choice(row, item, item);
    case program:
      if (item.find('/') == std::string_view::npos) return std::string(item);
      [[fallthrough]];
    case path:
    case paths:
      return absolute_path(item, base);
    case versioned_paths: {
      const auto equals = item.rfind('=');
      if (equals == std::string_view::npos || equals == 0 || equals + 1 == item.size()) {
        refuse(item, "is not FOLDER=VERSION");
      }
      return absolute_path(trim(item.substr(0, equals)), base).append(item.substr(equals));
    }
    case defines:
      return parse_define(item);
    default:
      return std::string(item);
  }
}

}  // namespace

Strings parse_value(const Row& row, const Value& value, std::string_view base) {
  if (value.text().size() > limits::setting_bytes) {
    refuse(row.censor ? "" : value.text(), "... is over 1 MiB long");
  }
  if (row.split) return row.split(join(value.items(), ";"));
  Strings items;
  for (const auto& given : value.is_list() ? value.items() : split_text(row.type, value.text())) {
    const auto text = trim(given);
    if (text.empty()) continue;
    const std::string_view line_breaks = row.type == SettingType::archs ? "" : "\r\n";
    if (text.find_first_of(line_breaks) != std::string_view::npos ||
        text.find('\0') != std::string_view::npos) {
      refuse(text, "holds a line break or a NUL character");
    }
    items.push_back(parse_item(row, text, base));
  }
  if (!row.is_list() && items.size() > 1) refuse(value.text(), "is a list; give one value");
  return items;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  static const auto& units = *[] {
    auto* all = new std::map<std::string, double>{{"", 1}, {"b", 1}};
    double binary = 1, decimal = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
      (*all)[prefix] = (*all)[prefix + "i"] = (*all)[prefix + "ib"] = binary *= 1024;
      (*all)[prefix + "b"] = decimal *= 1000;
    }
    return all;
  }();
  const auto bytes = parse_quantity(text, units);
  return bytes ? std::optional(static_cast<std::uint64_t>(*bytes)) : std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text) {
  const auto seconds = parse_quantity(
      text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  // A clock counts nanoseconds in 63 bits, and thirty years is as good as for ever.
  return seconds ? std::optional(std::min(*seconds, 1e9)) : std::nullopt;
}

std::optional<double> parse_fraction(std::string_view text) {
  return parse_quantity(text, {{"", 1}});
}

std::string_view define_name(std::string_view define) {
  return define.substr(0, define.find_first_of("=("));
}

}  // namespace hawk
