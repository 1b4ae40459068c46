#pragma once

#include "tests/support/sandbox.hpp"

namespace hawk::test {

/// The plugin under test, with a cache and a folder of its own.
class Subject : public Sandbox {
 public:
  /// Set once, before any test runs.
  static inline PluginInfo plugin;

  Subject();
  /// The plugin's sample after `prologue`, for the first arch that it lists.
  static Request sample(const std::string& prologue, Settings settings = {});
  static Request sample_with_value(int value, Settings settings = {});
  Entry build(const Request& request) const { return only_entry(context.build(request)); }

  const Context context;
};

/// Makes `plugin_path` find this file first. It returns the folder to name there.
std::string link_plugin(const Sandbox& sandbox, const std::filesystem::path& file);

}  // namespace hawk::test
