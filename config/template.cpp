#include <utility>

#include "config/internal.hpp"
#include "util/text.hpp"

namespace hawk::config {
namespace {

std::string toml_string(const std::string& text) {
  return "\"" + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + "\"";
}

std::string default_in_toml(const Setting& setting) {
  const auto text = setting.default_value.text();
  if (setting.default_value.is_list()) return "[" + (text.empty() ? "" : toml_string(text)) + "]";
  const bool is_bare = setting.type == "boolean" || setting.type == "seconds";
  return is_bare && !text.empty() ? text : toml_string(text);
}

std::string comment(const std::string& text) {
  std::string lines, line = "#";
  for (const auto& word : split(text, " ")) {
    if (line.size() + word.size() >= 100) lines += std::exchange(line, "#") + "\n";
    line.append(" ").append(word);
  }
  return lines + line + "\n";
}

}  // namespace

std::string make_template(const SettingList& settings, std::span<const std::string> sources) {
  std::map<std::string, std::string> tables;
  for (const auto& [name, setting] : settings.settings) {
    const auto dot = name.find('.');
    const auto choices =
        setting.choices.empty() ? "" : " One of " + join(setting.choices, ", ") + ".";
    tables[dot == std::string::npos ? "" : name.substr(0, dot)] +=
        comment(setting.help + choices) + "#" + name.substr(dot + 1) + " = " +
        default_in_toml(setting) + "\n\n";
  }
  std::string text =
      comment(
          "Defaults for hawk. The environment and the command line go before them, and `hawk "
          "config` "
          "shows what is in force. Paths are relative to this file. An empty value is unset.") +
      "\n";
  for (const auto& [table, lines] : tables)
    text += (table.empty() ? "" : "[" + table + "]\n") + lines;

  text +=
      comment("`hawk build` builds every kernel. Any setting can be given for one kernel, too.");
  if (sources.empty()) {
    text += "#[[kernel]]\n#source = \"kernels/saxpy.cu\"\n#defines = { BLOCK = 256 }\n";
  }
  for (const auto& source : sources) text += "[[kernel]]\nsource = " + toml_string(source) + "\n\n";
  return std::string(trim(text)) + "\n";
}

}  // namespace hawk::config
