#include "hawk/ext.hpp"
#include "util/limits.hpp"

#define TOML_MAX_NESTED_VALUES hawk::limits::project_file_nesting
// TOML++ 3.3 asserts on a table such as "[(x]", just before it would report the error.
#define TOML_ASSERT(expression) static_assert(true)
#include <fmt/format.h>
#include <toml++/toml.h>

#include "config/internal.hpp"
#include "config/text.hpp"
#include "util/files.hpp"

namespace hawk::config {
namespace {

// The items of such a setting are NAME=VALUE, so hawk.toml may give it as a table.
bool has_named_items(const SettingSpec& spec) {
  return spec.type == SettingType::defines || spec.type == SettingType::versioned_paths;
}

// Returns the shortest text that reads back as the same number and is a floating-point literal.
std::string float_text(double number) {
  const auto text = fmt::to_string(number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

// Hexadecimal is preserved, because in C the base decides whether 0xFFFFFFFF is unsigned.
std::string integer_text(const toml::value<std::int64_t>& number) {
  if (number.flags() != toml::value_flags::format_as_hexadecimal) return std::to_string(*number);
  return fmt::format("{:#x}", *number);
}

class Reader {
 public:
  Reader(std::string name, std::string dir) : name_(std::move(name)), dir_(std::move(dir)) {}

  void read(const toml::table& top, bool has_kernels, Project& project) const {
    for (const auto& [key, node] : top) {
      if (key != "kernel" || !has_kernels) {
        add_setting(std::string(key), node, project.settings);
      } else if (const auto* kernels = node.as_array()) {
        for (const auto& kernel : *kernels) project.kernels.push_back(read_kernel(kernel));
      } else {
        project.kernels.push_back(read_kernel(node));
      }
    }
  }

 private:
  std::string where(const toml::node& node) const {
    return name_ + ":" + std::to_string(node.source().begin.line);
  }

  [[noreturn]] void refuse(const toml::node& node, const std::string& why) const {
    throw Error(ErrorKind::setting, where(node) + ": " + why);
  }

  std::string text_of(const toml::node& node, const std::string& key) const {
    if (const auto* text = node.as_string()) return **text;
    if (const auto* number = node.as_integer()) return integer_text(*number);
    if (const auto* number = node.as_floating_point()) {
      // As a number, the arch 12.10 would be read as 12.1.
      auto text = float_text(**number);
      const auto written = node.source().end.column - node.source().begin.column;
      if (key.ends_with("arch") && written != text.size()) {
        refuse(node, "write " + quote(key) + " in quotes; as a number it would mean " + text);
      }
      return text;
    }
    if (const auto* flag = node.as_boolean()) return **flag ? "true" : "false";
    refuse(node, quote(key) + " takes text, a number, true or false, or a flat list of those");
  }

  Value value_of(const toml::node& node, const std::string& key) const {
    if (!node.is_array()) return text_of(node, key);
    Strings items;
    for (const auto& item : *node.as_array()) items.push_back(text_of(item, key));
    return items;
  }

  void add_setting(const std::string& name, const toml::node& node,
                   std::vector<ProjectSetting>& settings) const {
    if (node.is_array_of_tables())
      refuse(node, "unknown list [[" + name + "]]; did you mean [[kernel]]?");
    if (!node.is_table()) return settings.push_back({name, value_of(node, name), where(node)});
    const auto spec = builtin_settings().find(name);
    for (const auto& [key, inner] : *node.as_table()) {
      std::string full(key.str());
      if (spec == builtin_settings().end() || !has_named_items(spec->second)) {
        add_setting(full.insert(0, name + "."), inner, settings);
        continue;
      }
      // As a TOML float, the version 3.10 would be read as 3.1.
      if (spec->second.type == SettingType::versioned_paths && inner.is_floating_point()) {
        refuse(inner, "write the version of " + quote(full) + " in quotes");
      }
      Strings values;
      if (spec->second.has_value_lists && inner.is_array()) {
        for (const auto& item : *inner.as_array()) values.push_back(macro_text(item, full));
      } else {
        values.push_back(macro_text(inner, full));
      }
      settings.push_back({name, Strings{full.append("=").append(join(values, ","))}, where(inner)});
    }
  }

  std::string macro_text(const toml::node& node, const std::string& key) const {
    const auto flag = node.value_exact<bool>();
    return flag ? std::to_string(int{*flag}) : text_of(node, key);
  }

  Request read_kernel(const toml::node& entry) const {
    if (!entry.is_table())
      refuse(entry, "a kernel is a table: write [[kernel]], then source = \"...\"");
    Request kernel;
    for (const auto& [toml_key, node] : *entry.as_table()) {
      const std::string key(toml_key.str());
      const auto own = nearest(key, {"name", "source", "sources", "target", "targets"});
      if (edit_distance(lower(key), own) > 1) {
        add_setting(key, node, kernel.project_settings);
      } else if (key != own) {
        refuse(node,
               "unknown key " + quote(key) + " in a kernel; did you mean " + quote(own) + "?");
      } else if (key == "name") {
        kernel.name = trim(text_of(node, key));
      } else {
        add_items(key, value_of(node, key), kernel);
      }
    }
    if (kernel.sources.empty()) refuse(entry, "this kernel has no source; add source = \"FILE\"");
    if (kernel.name.empty()) kernel.name = kernel.sources.front().name.stem();
    return kernel;
  }

  void add_items(const std::string& key, const Value& value, Request& kernel) const {
    for (const auto& item : value.items()) {
      if (key.starts_with("target")) {
        for (const auto& target : split(item, ",; ")) kernel.targets.push_back(target);
      } else if (!trim(item).empty()) {
        kernel.sources.push_back({absolute_path(trim(item), dir_)});
      }
    }
  }

  std::string name_, dir_;
};

Project read_as(const std::filesystem::path& file, std::string_view what, bool has_kernels) {
  const auto cwd = real_path("."), path = absolute_path(file.native(), cwd);
  const auto name = display_path(path, cwd);
  const auto text = decode_text(read_file(path, limits::project_file_bytes, what), name);
  check_key_depth(text, name);
  try {
    Project project{path, {}, {}};
    Reader(name, parent_of(path)).read(toml::parse(text), has_kernels, project);
    return project;
  } catch (const toml::parse_error& error) {
    const auto lines = lines_of(text);
    const std::size_t line = error.source().begin.line;
    const std::string why(error.description());
    const auto hint = holds(lower(why), "utf-8") ? "; save the file as UTF-8"
                      : line - 1 < lines.size()  ? hint_for_line(lines[line - 1])
                                                 : "";
    throw Error(ErrorKind::setting, name + ":" + std::to_string(line) + ": " + why + hint);
  }
}

}  // namespace

Project read(const std::filesystem::path& file) {
  return read_as(file, "the project file", true);
}

std::vector<ProjectSetting> read_values(const std::filesystem::path& file, std::string_view what) {
  return read_as(file, what, false).settings;
}

}  // namespace hawk::config
