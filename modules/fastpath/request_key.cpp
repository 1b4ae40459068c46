#include "modules/fastpath/request_key.hpp"

#include "hawk/ext.hpp"
#include "util/fields.hpp"

namespace hawk::fastpath {
namespace {

void add_value(FieldWriter& out, const Value& value) {
  for (const auto& item : value.items()) out.text(value.is_list() ? 'i' : 'v', item);
}

void add_settings(FieldWriter& out, const Settings& settings) {
  out.text('S', "");
  for (const auto& [name, value] : settings) add_value(out.text('n', name), value);
}

void add_lines(FieldWriter& out, const std::vector<ProjectSetting>& lines) {
  for (const auto& [name, value, where] : lines)
    add_value(out.text('p', name).text('w', where), value);
}

}  // namespace

std::string request_key(const Request& request) {
  // Naming every member makes a new one an error here.
  const auto& [name, sources, headers, targets, settings, project_settings] = request;
  FieldWriter out;
  out.reserve(512).text('N', name);
  for (const auto& [path, bytes] : sources) {
    out.text('s', path.native());
    if (bytes) out.text('b', *bytes);
  }
  for (const auto& [header, bytes] : headers) out.text('h', header).text('b', bytes);
  for (const auto& target : targets) out.text('t', target);
  add_lines(out, project_settings);
  add_settings(out, settings);
  for (const auto& scope : thread_scopes()) add_settings(out, *scope);
  return out.take();
}

Digest digest_of(const ContextOptions& options) {
  const auto& [settings, project, use_environment] = options;
  FieldWriter out;
  add_settings(out.number('e', use_environment), settings);
  if (project) add_lines(out.text('f', project->file.native()), project->settings);
  return sha256(out.take());
}

}  // namespace hawk::fastpath
