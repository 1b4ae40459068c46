// hawk config, plugins and init.
#include <fcntl.h>

#include "cli/commands.hpp"
#include "cli/requests.hpp"
#include "config/internal.hpp"
#include "util/files.hpp"

namespace hawk::cli {
namespace {

Json value_json(const Value& value, const std::string& type) {
  if (value.is_list()) return value.items();
  const auto text = value.text();
  if (text.empty()) return nullptr;
  if (type == "boolean") return text == "true";
  const auto number = Json::parse(text, nullptr, false);
  return (type == "integer" || type == "seconds") && number.is_number() ? number : Json(text);
}

}  // namespace

void run_config(const Invocation& invocation, Report& report) {
  std::vector<Request> requests(1);
  apply_options(invocation.options, invocation.context, requests, report.warnings);
  const auto list = invocation.context.settings(requests.front());
  report.warn(list.warnings);

  const auto& project = invocation.context_options.project;
  report.json["project"] = project ? Json(project->file.string()) : Json();
  std::vector<Strings> rows = {{"SETTING", "VALUE", "FROM"}};
  std::vector<Strings> unset;
  for (const auto& [name, setting] : list.settings) {
    const std::string from(to_string(setting.from));
    (setting.from == Origin::built_in ? unset : rows)
        .push_back({name, setting.value.text(),
                    setting.where.empty() ? from : from + " " + setting.where});
    report.json["settings"][name] = {{"value", value_json(setting.value, setting.type)},
                                     {"from", from},
                                     {"where", setting.where},
                                     {"type", setting.type},
                                     {"default", value_json(setting.default_value, setting.type)},
                                     {"choices", setting.choices},
                                     {"changes_binary", setting.changes_binary},
                                     {"help", setting.help}};
  }
  rows.insert(rows.end(), unset.begin(), unset.end());
  report.text = table(rows);
}

void run_plugins(const Invocation& invocation, Report& report) {
  const auto list = invocation.context.plugins();
  report.warn(list.warnings);
  report.json["plugins"] = Json::array();
  for (const auto& plugin : list.plugins) {
    report.json["plugins"].push_back({{"name", plugin.name},
                                      {"target", plugin.target},
                                      {"available", plugin.available},
                                      {"reason", plugin.reason},
                                      {"toolchain", plugin.toolchain},
                                      {"accepts_opt_level", plugin.accepts_opt_level},
                                      {"extensions", plugin.extensions},
                                      {"emits", plugin.emits},
                                      {"archs", plugin.archs},
                                      {"file", plugin.file.string()}});
    report.text += plugin.name + " (" + plugin.target +
                   "): " + (plugin.available ? plugin.toolchain : "unavailable: " + plugin.reason) +
                   "\n";
    if (!plugin.available) continue;
    report.text += table({{"sources", join(plugin.extensions, " ")},
                          {"emits", join(plugin.emits, " ")},
                          {"opt_level", plugin.accepts_opt_level ? "accepted" : "ignored"},
                          {"archs", join(plugin.archs, " ")}},
                         "    ");
  }
}

void run_init(const Invocation& invocation, Report& report) {
  const auto& options = invocation.options;
  const std::string file = options.project.empty() ? config::file_name : options.project;
  const auto cwd = real_path("."), dir = parent_of(absolute_path(file, cwd));
  Strings sources;
  for (const auto& source : options.inputs) {
    if (!status_of(source))
      throw Error(ErrorKind::input, "the source " + quote(source) + " does not exist");
    sources.push_back(display_path(absolute_path(source, cwd), dir));
  }
  const auto text = config::make_template(invocation.context.settings(), sources);
  if (!Fd(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    throw Error(ErrorKind::input, errno == EEXIST
                                      ? quote(file) + " exists already, and is left as it is"
                                      : "cannot write " + quote(file) + ": " + last_error());
  }
  write_file(file, text);
  report.json["path"] = file;
  report.text = "wrote " + file;
}

}  // namespace hawk::cli
