#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hawk {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string join(const Strings& items, std::string_view separator);
/// The non-empty pieces between any of the separators.
Strings split(std::string_view text, std::string_view separators);
/// The lines, each with its line break.
std::vector<std::string_view> lines_of(std::string_view text);
/// Splits as a shell would, but expands nothing. Empty if a quote is never closed.
std::optional<Strings> split_words(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(const Strings& items, std::string_view item);
/// Appends the item unless it is there.
void add_unique(Strings& items, const std::string& item);
/// With stars for whatever stands between the scheme of a remote's URL and an at sign.
std::string without_passwords(std::string text);
/// The text in single quotes and without passwords, for a message.
std::string quote(std::string_view text);
/// Whether `part` occurs in `text`.
bool holds(std::string_view text, std::string_view part);
/// Whether a shell, and a tool that splits at commas, would leave the text as it is.
bool is_shell_safe(std::string_view text);

/// The whole number that follows the first `label` in `text`, or 0 if there is none.
std::uint64_t number_after(const std::string& text, std::string_view label);

/// Rows as aligned columns.
std::string table(const std::vector<Strings>& rows, std::string_view indent = "");

/// The strings as a C array that ends with NULL. It points into them.
std::vector<const char*> c_strings(const Strings& strings);
/// Copies such an array. NULL is the empty one.
Strings to_strings(const char* const* list);

/// The edits that turn one word into the other; swapping two neighbours is one.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// The choice that is the fewest edits away, ignoring case. Empty if there are no choices.
std::string nearest(std::string_view word, const Strings& choices);

}  // namespace hawk
