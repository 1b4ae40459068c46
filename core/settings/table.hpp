#pragma once

#include <map>
#include <string>

#include "util/text.hpp"

namespace hawk::inline core::inline settings {

/// How a setting's text is read.
enum class SettingType {
  text,
  boolean,
  integer,
  path,
  program,
  list,
  choice,
  opt_level,
  seconds,
  size,
  paths,
  flags,
  defines,
  archs,
  versioned_paths,
  words,
};

/// Which steps see a setting, and so have it in their keys.
enum class Effect { none, compile, link };

/// A setting's declaration.
struct SettingSpec {
  std::string name;
  SettingType type = SettingType::text;
  Effect effect = Effect::none;
  std::string default_value{};
  std::string help{};
  Strings choices{};
  Strings plugins{};  ///< The plugins that declared it. Empty if it is for all of them.
  /// For a list with a grammar of its own: the checked items of a text. Throws a setting error.
  Strings (*split)(std::string_view text) = nullptr;
  /// Unless it has its default, it is defined as a macro named like its variable, and so is keyed.
  bool is_macro = false;
  /// It is in no key itself, but changes something that is.
  bool affects_key = false;
  /// For a value that can hold a secret: what is shown in its place.
  std::string (*redact)(std::string_view item) = nullptr;
  /// In a table of hawk.toml, each name may have a list of values.
  bool has_value_lists = false;

  bool is_list() const;
  /// Whether the layers add up instead of replacing one another.
  bool adds_up() const;
  /// Its name in the environment.
  std::string variable() const;
};

/// Every setting, by name. The file, the environment, the key and the docs all derive from it.
using SettingsTable = std::map<std::string, SettingSpec, std::less<>>;

/// The settings that the core itself declares.
const SettingsTable& core_settings();

}  // namespace hawk::inline core::inline settings
