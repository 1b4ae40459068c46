#include "build/execute.hpp"

#include <unistd.h>

#include <algorithm>

#include "build/preparation.hpp"

namespace hawk {
namespace {

std::string staged_source(const SourceFile& source) {
  return staged((source.bytes ? "memory/" : "source/") + source.name);
}

Strings staged_objects(const Step& step) {
  Strings files;
  for (const Blob* blob : step.objects) {
    files.push_back(staged("objects/" + std::to_string(files.size()) + "-" + name_of(blob->name)));
  }
  return files;
}

void stage(const Step& step, const std::string& work_dir) {
  const auto write = [&](const std::string& file, std::string_view bytes) {
    const auto path = absolute_path(file, work_dir);
    make_folders(parent_of(path));
    write_file(path, bytes);
  };
  make_folders(absolute_path(staged(""), work_dir));
  for (const Root& root : step.roots) {
    const auto link = absolute_path(staged(root.name), work_dir);
    if (!root.is_toolchain && ::symlink(root.path.c_str(), link.c_str()) != 0) {
      throw Error(ErrorKind::input, "cannot write in " + quote(work_dir) + ": " + last_error() +
                                        "; the setting temp_dir chooses another place");
    }
  }
  const auto objects = staged_objects(step);
  for (std::size_t i = 0; i < objects.size(); ++i) write(objects[i], step.objects[i]->bytes);
  if (!step.unit) return;
  for (const auto& [name, bytes] : step.plan.setup.headers) {
    write(staged("memory/").append(name), bytes);
  }
  if (step.source()->bytes) write(staged_source(*step.source()), *step.source()->bytes);
}

void join_blobs(Call& call, void (*operation)(hawk_call*, const hawk_join*), const Plan& plan,
                const std::vector<const Blob*>& blobs, const Strings& files,
                const char* project_dir) {
  std::vector<hawk_blob> views;
  std::vector<const hawk_blob*> pointers;
  views.reserve(blobs.size());
  for (const Blob* blob : blobs) {
    views.push_back(
        {sizeof(hawk_blob), blob->name.c_str(), blob->bytes.data(), blob->bytes.size()});
    pointers.push_back(&views.back());
  }
  pointers.push_back(nullptr);
  const hawk_join join{sizeof join,     plan.output.emit.c_str(), call.lend(plan.images),
                       pointers.data(), call.lend(files),         project_dir};
  call.invoke(operation, &join);
}

void invoke(const Step& step, Call& call) {
  const auto project = staged("project");
  const char* project_dir = find_root(step.roots, "project") ? project.c_str() : nullptr;
  const hawk_plugin& api = step.plan.plugin.api;
  if (!step.unit)
    return join_blobs(call, api.link, step.plan, step.objects, staged_objects(step), project_dir);
  const auto source = staged_source(*step.source());
  const hawk_unit unit{sizeof unit,
                       step.unit->kind.c_str(),
                       call.lend(step.unit->archs),
                       source.c_str(),
                       call.lend(step.overrides.at("include_dirs")),
                       project_dir};
  call.invoke(api.compile, &unit);
}

void require_output(const Plugin& plugin, const Record& record) {
  if (!record.blobs.empty() && !record.blobs.front().bytes.empty()) return;
  throw Error(ErrorKind::toolchain, "the plugin " + plugin.name + " gave no output", record.log);
}

// The source, or a link's objects, must have been read. So they show whether the watch worked.
std::string doubt_about_subject(const Step& step, Call& call) {
  const SourceFile* source = step.source();
  const auto real = source && !source->bytes ? absolute_path(source->name, source->dir) : "";
  const Observations& seen = call.tools.seen();
  bool was_read = false;
  for (const auto& file : source ? Strings{staged_source(*source), real} : staged_objects(step)) {
    const auto path = absolute_path(file, call.tools.work_dir());
    if (source && seen.read_with_clock.contains(path)) {
      return "it uses __DATE__, __TIME__ or __TIMESTAMP__";
    }
    was_read |= seen.paths.contains(path) && seen.paths.at(path).use == Use::read;
  }
  if (!was_read) {
    return "hawk cannot see what the compiler reads; is it statically linked, or a server's "
           "client?";
  }
  const bool has_changed =
      source && std::ranges::any_of(call.record.inputs, [&](const Input& input) {
        return input.use == Use::read && input.digest != source->digest &&
               locate(input, step.roots) == real;
      });
  return has_changed ? "it changed during the compile" : "";
}

// A toolchain can move only if its place is in neither the settings nor the result. A copy of
// /usr does not count, as a compiler there would still read /usr/include.
void pin_toolchain(const Step& step, Record& record) {
  for (const Root& root : step.roots) {
    if (!root.is_toolchain) continue;
    const auto names_it = [&](const std::string& text) { return holds(text, root.path); };
    if (root.path == "/usr" || std::ranges::any_of(record.blobs, names_it, &Blob::bytes) ||
        std::ranges::any_of(step.facts, names_it, &Fact::value)) {
      record.pins[root.name] = root.path;
    }
  }
}

}  // namespace

Product execute(const Step& step) {
  const Plan& plan = step.plan;
  Call call(plan.setup, plan.plugin, &plan.toolchain, step.phase());
  call.overrides = step.overrides;
  Preparation preparation(step, call);
  if (step.unit) call.preparer = [&](const auto& wanted) { return preparation.prepare(wanted); };
  const auto& work_dir = call.tools.work_dir();
  const auto tidy = [&](const std::string& log) { return replace_all(log, work_dir + "/", ""); };
  try {
    stage(step, work_dir);
    invoke(step, call);
    require_output(plan.plugin, call.record);
  } catch (const Error& error) {
    throw Error(error.kind(), step.title() + ": " + log_for_user(step, tidy(error.what())),
                log_for_user(step, tidy(error.log())));
  }

  Record& record = call.record;
  record.log = tidy(record.log);
  record.source = step.label;
  record.plugin = plan.plugin.name;
  record.archs = step.archs();
  const Span span(plan.setup.session, "record the inputs");
  FileView files(plan.setup.cache());
  preparation.add_inputs_to(record);
  auto doubt = record_inputs(call.tools.seen(), call.tools.site(step.roots), files, record);
  if (doubt.empty()) doubt = doubt_about_subject(step, call);
  if (doubt.empty()) preparation.conclude(record);
  pin_toolchain(step, record);
  return {std::move(record), std::move(doubt)};
}

std::vector<Blob> pack(const Plan& plan, std::vector<Step>& units) {
  std::vector<const Blob*> blobs;
  for (auto& unit : units) {
    if (!unit.record) continue;
    if (!plan.plugin.api.pack) return std::move(unit.record->blobs);
    for (const Blob& blob : unit.record->blobs) blobs.push_back(&blob);
  }
  Call call(plan.setup, plan.plugin, &plan.toolchain);
  join_blobs(call, plan.plugin.api.pack, plan, blobs, {}, nullptr);
  require_output(plan.plugin, call.record);
  return std::move(call.record.blobs);
}

std::string log_for_user(const Step& step, std::string log) {
  const auto objects = staged_objects(step);
  for (std::size_t i = 0; i < objects.size(); ++i) {
    log = replace_all(std::move(log), objects[i], step.object_sources[i]);
  }
  log = replace_all(replace_all(std::move(log), "./" + staged(""), staged("")), staged("memory/"),
                    "");
  for (const Root& root : step.roots) {
    const auto shown = display_path(root.path, step.plan.setup.session.environment.cwd);
    log = replace_all(std::move(log), staged(root.name + "/"), shown == "." ? "" : shown + "/");
  }
  return log;
}

}  // namespace hawk
