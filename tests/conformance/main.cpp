// hawk-conformance PLUGIN.so [doctest options]
#include <cstdio>

#include "tests/conformance/subject.hpp"

namespace hawk::test {

std::string link_plugin(const Sandbox& sandbox, const std::filesystem::path& file) {
  std::filesystem::create_directory(sandbox.path("plugins"));
  std::filesystem::create_symlink(file, sandbox.path("plugins/subject.so"));
  return sandbox.path("plugins");
}

Subject::Subject()
    : context(Sandbox::context({{"plugin_path", link_plugin(*this, plugin.file)},
                                {plugin.target + ".plugin", plugin.name}})) {}

Request Subject::sample(const std::string& prologue, Settings settings) {
  settings.emplace(plugin.target + ".arch", plugin.archs.front());
  const auto extension = plugin.extensions.empty() ? "" : plugin.extensions.front();
  return {.sources = {{"sample" + extension, prologue + "\n" + plugin.sample}},
          .targets = {plugin.target},
          .settings = std::move(settings)};
}

Request Subject::sample_with_value(int value, Settings settings) {
  return sample("#define SAMPLE_VALUE " + std::to_string(value), std::move(settings));
}

namespace {

constexpr int unusable = 2, skipped = 77;

int stop(int status, const std::string& why) {
  std::fprintf(stderr, "hawk-conformance: %s\n", why.c_str());
  return status;
}

int run(int argc, char** argv) {
  if (argc < 2 || argv[1][0] == '-')
    return stop(unusable, "usage: hawk-conformance PLUGIN.so [doctest options]");
  const auto file = std::filesystem::canonical(argv[1]);
  {
    const Sandbox sandbox;
    const auto list = sandbox.context({{"plugin_path", link_plugin(sandbox, file)}}).plugins();
    for (const auto& plugin : list.plugins) {
      if (plugin.file == file) Subject::plugin = plugin;
    }
    if (Subject::plugin.name.empty()) {
      return stop(unusable, replace_all(list.warnings.at(0).message,
                                        sandbox.path("plugins/subject.so"), argv[1]));
    }
  }
  const PluginInfo& plugin = Subject::plugin;
  if (!plugin.available)
    return stop(skipped, "skipped, as " + plugin.name + " is unavailable: " + plugin.reason);
  if (plugin.sample.empty() || plugin.archs.empty())
    return stop(1, "it declares no sample, or lists no archs");
  return doctest::Context(argc - 1, argv + 1).run();
}

}  // namespace
}  // namespace hawk::test

int main(int argc, char** argv) {
  try {
    return hawk::test::run(argc, argv);
  } catch (const std::exception& error) {
    return hawk::test::stop(hawk::test::unusable, error.what());
  }
}
