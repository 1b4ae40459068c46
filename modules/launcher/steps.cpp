#include "modules/launcher/steps.hpp"

#include "modules/launcher/movable.hpp"
#include "modules/launcher/run_inputs.hpp"
#include "modules/launcher/run_outputs.hpp"

namespace hawk::launcher {

// No exception may cross into a plugin. Most faults only end the attempt.
template <class Answer, class Service>
Answer Steps::serve(hawk_launch* launch, Answer on_failure, const Service& service) noexcept {
  Steps& self = *static_cast<Steps*>(launch);
  try {
    return service(self);
  } catch (const Error& error) {
    const RequestContext& context = self.command_.context;
    const bool is_only_unwanted =
        error.kind() == ErrorKind::cancelled && !context.diagnostics.is_cancelled();
    const std::lock_guard lock(self.mutex_);
    if (!is_only_unwanted && is_asked_for(error, context.settings())) self.failure_ = error;
    return on_failure;
  } catch (const std::exception&) {
    return on_failure;
  }
}

Steps::Steps(const WrappedCommand& command, Runner& runner)
    : hawk_launch{},
      command_(command),
      runner_(runner),
      folder_(runner.steps_folder()),
      argv_(c_strings(command.reading.argv)) {
  size = sizeof(hawk_launch);
  argv = argv_.data();
  cwd = command.cwd.c_str();
  relative_path = [](hawk_launch*, const char* path) { return path; };
  set_reading = [](hawk_launch*, const hawk_reading*) {};
  folder = folder_.c_str();
  using Answer = const hawk_step*;
  run = [](hawk_launch* launch, const hawk_command* tool, int (*is_unwanted)(void*), void* data) {
    return serve(launch, Answer{}, [&](Steps& self) {
      return self.run_step(read_struct(tool), [&] { return is_unwanted && is_unwanted(data); });
    });
  };
  find = [](hawk_launch* launch, hawk_strings key) {
    return serve(launch, Answer{}, [&](Steps& self) { return self.find_step(to_strings(key)); });
  };
  restore = [](hawk_launch* launch, const hawk_step* step) {
    return serve(launch, 0, [&](Steps& self) {
      self.restore_step(*static_cast<const Result*>(step));
      return 1;
    });
  };
  store = [](hawk_launch* launch, const hawk_step* step, hawk_strings key, hawk_strings covered) {
    serve(launch, 0, [&](Steps& self) {
      self.store_step(*static_cast<const Result*>(step), to_strings(key), to_strings(covered));
      return 1;
    });
  };
  print = [](hawk_launch* launch, const char* out, const char* err) {
    serve(launch, 0, [&](Steps& self) {
      const std::lock_guard lock(self.mutex_);
      self.whole_.output += out ? out : "";
      self.whole_.errors += err ? err : "";
      return 1;
    });
  };
  prepare = [](hawk_launch* launch, const hawk_preparation* wanted) {
    return serve(launch, 0,
                 [&](Steps& self) { return self.prepare_file(read_struct(wanted)) ? 1 : 0; });
  };
  free_folders = [](hawk_launch* launch) { static_cast<Steps*>(launch)->has_free_folders_ = true; };
}

std::optional<Run> Steps::run_all() {
  const auto run_steps = command_.plugin.launcher.run_steps;
  if (!run_steps || !make_folders(folder_)) return std::nullopt;
  whole_.status = run_steps(this);
  if (failure_) throw Error(*failure_);
  if (whole_.status < 0) return std::nullopt;
  return std::move(whole_);
}

const hawk_step* Steps::lend(Run ran, std::unique_ptr<StoredRun> found) {
  // The plugin gets the streams as C strings, which a NUL would cut short.
  if ((ran.output + ran.errors).find('\0') != std::string::npos) return nullptr;
  const std::lock_guard lock(mutex_);
  add_file_times(command_, ran.accesses, AccessKind::file, runner_.work_dir(), known_inputs_);
  const auto apart = preparing_.find(std::this_thread::get_id());
  (apart == preparing_.end() ? whole_.accesses : apart->second).add_all(ran.accesses);
  Result& result = results_.emplace_back(Result{{}, std::move(ran), std::move(found)});
  static_cast<hawk_step&>(result) = {sizeof(hawk_step), result.run.status,
                                     result.run.output.c_str(), result.run.errors.c_str()};
  return &result;
}

const hawk_step* Steps::run_step(const hawk_command& tool,
                                 const std::function<bool()>& is_unwanted) {
  const auto words = to_strings(tool.argv);
  if (words.empty() || !words.front().starts_with('/')) return nullptr;
  return lend(runner_.run(words, to_strings(tool.environment), is_unwanted, tool.flags), nullptr);
}

const hawk_step* Steps::find_step(const Strings& key) {
  auto entry = std::make_unique<StoredRun>(command_, step_type, command_.step_key(key, folder_));
  ActionCache& actions = command_.context.actions();
  InputChecker checker = command_.make_checker();
  // A unit's steps stay on this machine, so that a miss asks the remote for one entry alone.
  if (!actions.look_up(*entry, checker) && !command_.unit) {
    actions.fetch(std::array<Action*, 1>{entry.get()}, true);
  }
  if (!entry->record) return nullptr;
  Run replayed;
  replayed.output = stdout_of(entry->result().blobs);
  replayed.errors = stderr_of(entry->result().blobs);
  return lend(std::move(replayed), std::move(entry));
}

void Steps::restore_step(const Result& step) {
  if (!step.found) return;
  const Span span(command_.context.diagnostics, "restore a step");
  const Record& record = step.found->result();
  const auto paths = restore_files(record.blobs, {command_.cwd, runner_.work_dir(), folder_});
  const std::lock_guard lock(mutex_);
  whole_.accesses.written.insert(paths.begin(), paths.end());
  add_inputs_of(record, known_inputs_);
  ++restored_count_;
  saved_ += duration_of(record);
  whole_.duration += duration_of(record);
}

void Steps::store_step(const Result& step, const Strings& key, const Strings& covered) {
  if (step.found || step.run.status != 0 || !command_.context.cache().can_store()) return;
  bool names_cwd = false;
  auto outputs = collect_outputs(step.run, {command_.cwd, runner_.work_dir(), folder_}, names_cwd);
  // A unit's working directory is never used again.
  if (!outputs || (names_cwd && command_.unit)) return;
  Strings paths;
  for (const auto& path : covered) paths.push_back(absolute_path(path, command_.cwd));
  auto entry = std::make_unique<StoredRun>(command_, step_type, command_.step_key(key, folder_));
  const std::lock_guard lock(mutex_);
  finished_.push_back(
      {step.run, std::move(entry), std::move(*outputs), names_cwd, std::move(paths)});
  whole_.duration += step.run.duration;
}

bool Steps::prepare_file(const hawk_preparation& wanted) {
  // A unit's plugin has had its chance through hawk_call, and the file is too large to send to
  // workers.
  if (command_.unit || runner_.offload()) return false;
  if (!wanted.key || !wanted.file || !wanted.make) {
    precompiled_header_.decline(wanted.why_not);
    return false;
  }
  // Most files of a build begin in their own way, and a note of each would only fill the cache.
  constexpr std::chrono::seconds slow(3);
  return precompiled_header_
      .prepare({.context = command_.context,
                .key = command_.shared_key(wanted.key),
                .roots = {{"cwd", command_.cwd, true}},
                .path = absolute_path(wanted.file, folder_),
                .make = [&](const Strings&) { return make_file(wanted); },
                .slow = slow})
      .has_value();
}

std::optional<pch::Made> Steps::make_file(const hawk_preparation& wanted) {
  std::unique_lock lock(mutex_);
  const auto apart = preparing_.try_emplace(std::this_thread::get_id()).first;
  lock.unlock();
  const bool is_made = wanted.make(nullptr, wanted.data, nullptr) != 0;
  lock.lock();
  FileAccesses seen = std::move(preparing_.extract(apart).mapped());
  if (failure_) return std::nullopt;
  lock.unlock();

  // A compiler looks at its working directory, which the next compile need not have.
  std::erase_if(seen.paths, [&](const auto& each) {
    return each.second.kind == AccessKind::folder && path_below(command_.cwd, each.first);
  });
  InputSet inputs;
  for (const auto& [path, access] : seen.paths) {
    if (!access.is_named_absolutely && path_below(path, command_.cwd)) {
      inputs.pins["cwd"] = command_.cwd;
    }
  }
  InputChecker checker = command_.make_checker();
  const bool is_known =
      record_inputs(seen, site_of(command_, runner_.work_dir(), {}), checker, inputs).empty();
  return pch::Made{is_made && is_known && seen.read_with_clock.empty(), std::move(inputs)};
}

std::vector<Action*> Steps::new_entries(const Recorder& record) {
  std::vector<Action*> entries;
  for (Finished& step : finished_) {
    FileAccesses seen = step.run.accesses;
    for (const auto& path : step.covered) seen.paths.erase(path);
    // No key can stand for the time, or for a file in the folder that the plugin does not know of.
    const auto is_unexplained = [&](const auto& each) {
      return uses_content(each.second.kind) && path_below(each.first, folder_);
    };
    if (!seen.read_with_clock.empty() || std::ranges::any_of(seen.paths, is_unexplained)) continue;
    Record inputs;
    add_file_times(command_, seen, AccessKind::file, runner_.work_dir(), inputs);
    if (!record(std::move(seen), inputs)) continue;
    const Root* root = find_root(command_.roots, "cwd");
    if (step.names_cwd && root && command_.is_in_base_dir) pin(*root, inputs);
    step.entry->set_result(std::move(inputs), std::move(step.outputs), step.run.duration);
    entries.push_back(step.entry.get());
  }
  return entries;
}

}  // namespace hawk::launcher
