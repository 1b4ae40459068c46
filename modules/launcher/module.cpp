#include "modules/launcher/unit_steps.hpp"

namespace hawk::launcher {
namespace {

std::vector<SettingSpec> launcher_settings() {
  return {{.name = "launcher.base_dir",
           .type = SettingType::path,
           .help = "A compiler that runs under hawk gets the paths in this folder as relative "
                   "ones, so that checkouts in it share their results."}};
}

}  // namespace

extern constexpr Module module{.settings = launcher_settings, .help_compile = help_with_steps};

}  // namespace hawk::launcher
