#include "cli/help.hpp"

#include "modules/bundle/entry_json.hpp"

namespace hawk::cli {

std::string help_as_json(const CLI::App& root) {
  const CLI::App* app = &root;
  while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
  auto options = Json::array(), commands = Json::array();
  for (const CLI::Option* option : app->get_options()) {
    if (option->get_group().empty()) continue;  // It is hidden.
    auto names = Json::array();
    for (const auto& name : option->get_snames()) names.push_back("-" + name);
    for (const auto& name : option->get_lnames()) names.push_back("--" + name);
    options.push_back({{"names", names},
                       {"value", option->get_expected_max() > 0 ? option->get_type_name() : ""},
                       {"repeatable", option->get_expected_max() > 1},
                       {"help", option->get_description()}});
  }
  for (const CLI::App* command : app->get_subcommands({})) commands.push_back(command->get_name());
  return json_text({{"help", app->get_description()},
                    {"options", options},
                    {"commands", commands},
                    {"notes", app->get_footer()}});
}

}  // namespace hawk::cli
