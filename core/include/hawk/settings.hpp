#pragma once

#include <concepts>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hawk {

/// A setting's value: one text or a list. Text is read as it would be from the environment.
class Value {
 public:
  Value() : is_list_(true) {}
  Value(std::string text) : items_{std::move(text)} {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(const std::filesystem::path& path) : Value(path.string()) {}
  Value(std::same_as<bool> auto flag) : Value(flag ? "true" : "false") {}
  template <class Number>
    requires(std::is_arithmetic_v<Number> && !std::same_as<Number, bool>)
  Value(Number number) : Value(std::to_string(number)) {}
  Value(std::vector<std::string> items) : items_(std::move(items)), is_list_(true) {}
  Value(std::initializer_list<std::string_view> items)
      : items_(items.begin(), items.end()), is_list_(true) {}

  bool is_list() const { return is_list_; }
  /// The list, or the one text.
  const std::vector<std::string>& items() const { return items_; }
  /// The one text, or the list joined by spaces.
  std::string text() const;

 private:
  std::vector<std::string> items_;
  bool is_list_ = false;
};

/// Values by setting name, such as `{{"opt_level", "O2"}, {"defines", {"N=4", "FAST"}}}`.
using Settings = std::map<std::string, Value, std::less<>>;

/// Where a value came from, strongest first.
enum class Origin { call, scope, env, project, probe, built_in };

/// The origin's name, as in JSON, where `built_in` is "default".
std::string_view to_string(Origin origin);

/// A row of the settings table with its resolved value.
struct Setting {
  Value value;
  Origin from = Origin::built_in;
  std::string where;  ///< The variable, or the file and line.
  std::string type;
  Value default_value;
  std::vector<std::string> choices;
  bool changes_binary = false;
  std::string help;
};

/// Gives this thread's builds default settings while it lives. Scopes nest.
class [[nodiscard]] SettingsScope {
 public:
  explicit SettingsScope(Settings settings);
  ~SettingsScope();
  SettingsScope(const SettingsScope&) = delete;
  SettingsScope& operator=(const SettingsScope&) = delete;

 private:
  std::shared_ptr<const Settings> settings_;
};

/// As in `const auto scope = hawk::set_default_settings({{"opt_level", "O0"}});`.
inline SettingsScope set_default_settings(Settings settings) {
  return SettingsScope(std::move(settings));
}

}  // namespace hawk
