#include "core/settings/parse.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>

#include "hawk/error.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"
#include "util/quantities.hpp"

namespace hawk::inline core::inline settings {
namespace {

[[noreturn]] void refuse(std::string_view value, const std::string& why) {
  throw Error(ErrorKind::setting, quote(value.substr(0, 200)) + " " + why);
}

Strings split_text(SettingType type, const std::string& text) {
  if (type == SettingType::flags || type == SettingType::defines || type == SettingType::words) {
    const auto words = split_words(text);
    if (!words) refuse(text, "has a quote that is never closed");
    return *words;
  }
  if (type == SettingType::paths) return split(text, ":");
  if (type == SettingType::list || type == SettingType::versioned_paths) return split(text, ";");
  return {text};
}

std::string parse_choice(const SettingSpec& spec, std::string_view text, std::string_view spelled) {
  for (const auto& choice : spec.choices) {
    const auto word = lower(text);
    if (contains({word, replace_all(word, "_", "-"), "c++" + word}, lower(choice))) return choice;
  }
  refuse(spelled, "is not one of " + join(spec.choices, ", ") + "; did you mean " +
                      quote(nearest(text, spec.choices)) + "?");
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

std::string parse_item(const SettingSpec& spec, std::string_view item, std::string_view base) {
  using enum SettingType;
  const auto word = lower(item);
  switch (spec.type) {
    case boolean:
      if (contains({"true", "1", "yes", "on"}, word)) return "true";
      if (contains({"false", "0", "no", "off"}, word)) return "false";
      refuse(item, "is neither true nor false");
    case integer: {
      const auto number = parse_fraction(item).value_or(0.5);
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
          spec, "O" + word.substr(std::min(word.find_first_not_of("-o"), word.size())), item);
    case choice:
      return parse_choice(spec, item, item);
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

Strings parse_value(const SettingSpec& spec, const Value& value, std::string_view base) {
  if (value.text().size() > limits::setting_bytes) {
    refuse(spec.redact ? "" : value.text(), "... is over 1 MiB long");
  }
  if (spec.split) return spec.split(join(value.items(), ";"));
  Strings items;
  for (const auto& given : value.is_list() ? value.items() : split_text(spec.type, value.text())) {
    const auto text = trim(given);
    if (text.empty()) continue;
    const std::string_view line_breaks = spec.type == SettingType::archs ? "" : "\r\n";
    if (text.find_first_of(line_breaks) != std::string_view::npos ||
        text.find('\0') != std::string_view::npos) {
      refuse(text, "holds a line break or a NUL character");
    }
    items.push_back(parse_item(spec, text, base));
  }
  if (!spec.is_list() && items.size() > 1) refuse(value.text(), "is a list; give one value");
  return items;
}

std::string_view define_name(std::string_view define) {
  return define.substr(0, define.find_first_of("=("));
}

}  // namespace hawk::inline core::inline settings
