#include "core/pipeline/execute.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/pipeline/module.hpp"
#include "util/format.hpp"

namespace hawk::inline core::inline pipeline {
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
      throw Error(ErrorKind::input,
                  format_text("cannot write in {}: {}; the setting temp_dir chooses another place",
                              quote(work_dir), last_error()));
    }
  }
  const auto objects = staged_objects(step);
  for (std::size_t i = 0; i < objects.size(); ++i) write(objects[i], step.objects[i]->bytes);
  if (!step.unit) return;
  for (const auto& [name, bytes] : step.plan.context.request.headers) {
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

void require_output(const Plugin& plugin, const Call& call) {
  if (!call.blobs.empty() && !call.blobs.front().bytes.empty()) return;
  throw Error(ErrorKind::toolchain, format_text("the plugin {} gave no output", plugin.name),
              call.printed);
}

// The source, or a link's objects, must have been read. So they show whether the watch worked.
// Returns why the result must not be stored, or an empty text.
std::string check_subject(const Step& step, ToolRunner& tools, const Record& record) {
  const SourceFile* source = step.source();
  const auto real = source && !source->bytes ? absolute_path(source->name, source->dir) : "";
  const FileAccesses& seen = tools.accesses;
  bool was_read = false;
  for (const auto& file : source ? Strings{staged_source(*source), real} : staged_objects(step)) {
    const auto path = absolute_path(file, tools.work_dir());
    if (source && seen.read_with_clock.contains(path)) {
      return "it uses __DATE__, __TIME__ or __TIMESTAMP__";
    }
    was_read |= seen.paths.contains(path) && seen.paths.at(path).kind == AccessKind::read;
  }
  if (!was_read) {
    return "hawk cannot see what the compiler reads; is it statically linked, or a server's "
           "client?";
  }
  const bool has_changed = source && std::ranges::any_of(record.inputs, [&](const Input& input) {
                             return input.kind == AccessKind::read &&
                                    input.digest != source->digest &&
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

std::string record_step(const Step& step, const RequestContext& context, ToolRunner& tools,
                        const FileAccesses& seen, InputSet& inputs) {
  Site site = tools.site(step.roots);
  for (const auto& [name, digest] : step.plan.toolchain.tools) site.keyed_tools.insert(digest);
  InputChecker checker(context.cache(), context.system.with_users_paths(step.is_users()));
  return record_inputs(seen, site, checker, inputs);
}

Product execute(const StepAction& action, const RequestContext& context) {
  const Step& step = action.step;
  const Plan& plan = step.plan;
  Operation operation(context, plan.plugin, &plan.toolchain, step.phase());
  Call& call = operation.call;
  ToolRunner& tools = operation.tools;
  call.overrides = step.overrides;
  const auto& work_dir = tools.work_dir();
  std::vector<std::unique_ptr<CompileHelper>> helpers;
  for (const Module* module : modules()) {
    if (module->help_compile && step.unit)
      helpers.push_back(module->help_compile({action, context, operation}));
  }
  const auto tidy = [&](const std::string& log) { return replace_all(log, work_dir + "/", ""); };
  try {
    stage(step, work_dir);
    invoke(step, call);
    require_output(plan.plugin, call);
  } catch (const Error& error) {
    throw Error(error.kind(), step.title() + ": " + log_for_user(step, tidy(error.what())),
                log_for_user(step, tidy(error.log())));
  }

  const Span span(context.diagnostics, "record the inputs");
  Record record{{}, std::move(call.blobs), std::move(call.kernels), tidy(call.printed), step.label};
  record.plugin = plan.plugin.name;
  record.archs = step.archs();
  for (const auto& helper : helpers) helper->add_to(record);
  auto reason = record_step(step, context, tools, tools.accesses, record);
  if (reason.empty()) reason = check_subject(step, tools, record);
  for (const auto& helper : helpers) {
    if (reason.empty()) helper->conclude(record);
  }
  pin_toolchain(step, record);
  return {std::move(record), std::move(reason), tools.origin};
}

std::vector<Blob> pack(const Plan& plan, std::deque<StepAction>& units) {
  std::vector<const Blob*> blobs;
  for (auto& unit : units) {
    if (!unit.record) continue;
    if (!plan.plugin.api.pack) return std::move(unit.record->blobs);
    for (const Blob& blob : unit.record->blobs) blobs.push_back(&blob);
  }
  Operation operation(plan.context, plan.plugin, &plan.toolchain);
  join_blobs(operation.call, plan.plugin.api.pack, plan, blobs, {}, nullptr);
  require_output(plan.plugin, operation.call);
  return std::move(operation.call.blobs);
}

std::string log_for_user(const Step& step, std::string log) {
  const auto objects = staged_objects(step);
  for (std::size_t i = 0; i < objects.size(); ++i) {
    log = replace_all(std::move(log), objects[i], step.object_sources[i]);
  }
  log = replace_all(replace_all(std::move(log), "./" + staged(""), staged("")), staged("memory/"),
                    "");
  for (const Root& root : step.roots) {
    const auto shown = display_path(root.path, step.plan.context.system.cwd());
    log = replace_all(std::move(log), staged(root.name + "/"), shown == "." ? "" : shown + "/");
  }
  return log;
}

}  // namespace hawk::inline core::inline pipeline
