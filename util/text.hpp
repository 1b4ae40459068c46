#pragma once

#include <cstdint>
#include <map>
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
/// Splits as a shell would, but expands nothing. Returns nullopt if a quote is never closed.
std::optional<Strings> split_words(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(const Strings& items, std::string_view item);
/// Appends the item unless the list already has it.
void add_unique(Strings& items, const std::string& item);
/// Returns NAME=VALUE for each.
Strings to_items(const std::map<std::string, std::string>& values);
/// Reverses to_items. Of two items with one name, the later counts.
std::map<std::string, std::string> from_items(const Strings& items);
/// Hides the credentials in a remote's URL: the text between the scheme and "@" becomes stars.
std::string without_passwords(std::string text);
/// The text in single quotes and without passwords, for a message.
std::string quote(std::string_view text);
/// Spells out the control characters, other than line breaks and tabs, that a terminal would obey.
std::string printable(std::string_view text);
/// Whether `part` occurs in `text`.
bool holds(std::string_view text, std::string_view part);
/// Whether a shell, and a tool that splits at commas, would leave the text as it is.
bool is_shell_safe(std::string_view text);

/// The whole number that follows the first `label` in `text`, or 0 if there is none.
std::uint64_t number_after(const std::string& text, std::string_view label);

/// Formats the rows as aligned columns.
std::string table(const std::vector<Strings>& rows, std::string_view indent = "");

/// Returns a NULL-terminated array of pointers into `strings`, which must outlive it.
std::vector<const char*> c_strings(const Strings& strings);
/// Copies a NULL-terminated array. A null `list` counts as empty.
Strings to_strings(const char* const* list);

/// Counts the edits that turn one word into the other. Swapping two adjacent letters is one edit.
/// Of a word of over 256 bytes, each further byte counts as an edit.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// Returns the choice that is the fewest edits away, ignoring case, or "" if there are no choices.
std::string nearest(std::string_view word, const Strings& choices);

}  // namespace hawk
