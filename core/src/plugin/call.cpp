#include "plugin/call.hpp"

#include "build/session.hpp"
#include "util/limits.hpp"

namespace hawk {
namespace {

std::string text_of(const char* text) {
  return text ? text : "";
}

std::optional<std::int64_t> known(std::int64_t count) {
  return count < 0 ? std::nullopt : std::optional(count);
}

// Looking at it puts it in the ledger.
void note_look(const std::string& path) {
  if (!Ledger::is_open()) return;
  real_path(path);
  if (path.ends_with('/')) list_folder(path);
}

ErrorKind kind_of(std::uint32_t failure) {
  if (failure == HAWK_FAIL_COMPILE) return ErrorKind::compile;
  if (failure == HAWK_FAIL_SETTING) return ErrorKind::setting;
  return failure == HAWK_FAIL_INPUT ? ErrorKind::input : ErrorKind::toolchain;
}

}  // namespace

bool is_visible(const Row& row, const Plugin& plugin, Phase phase) {
  if (row.name == "opt_level" && !plugin.accepts_opt_level) return false;
  if (phase == Phase::other) return true;
  if (!row.plugins.empty() && !contains(row.plugins, plugin.name)) return false;
  return row.effect == Effect::compile || (row.effect == Effect::link && phase == Phase::link);
}

Call::Call(const Setup& setup, const Plugin& plugin, const Toolchain* found, Phase phase)
    : hawk_call{}, tools(setup, plugin), setup_(setup), plugin_(plugin), phase_(phase) {
  size = sizeof(hawk_call);
  if (found) {
    toolchain_ = {sizeof toolchain_,  found->version.c_str(), lend(found->archs),
                  lend(found->files), lend(found->roots),     lend(found->notes)};
    toolchain = &toolchain_;
  }
  if (!plugin.names_its_inputs) Ledger::spoil();
  lend_services();
  lend_answers();
}

// No exception may cross into a plugin: it becomes the operation's failure.
template <class Result, class Action>
Result Call::serve(hawk_call* call, Result on_failure, const Action& action) noexcept {
  Call& self = *static_cast<Call*>(call);
  try {
    return action(self);
  } catch (const Error& error) {
    if (!self.failure_) self.failure_ = error;
  } catch (const std::exception& error) {
    if (!self.failure_) self.failure_ = Error(ErrorKind::toolchain, error.what());
  }
  return on_failure;
}

template <class Action>
void Call::serve(hawk_call* call, const Action& action) noexcept {
  serve(call, false, [&](Call& self) { return action(self), true; });
}

bool Call::make(const hawk_preparation& wanted, const Strings& fixed_defines) {
  if (failure_) return false;
  const auto time_left = tools.time_left;
  const auto log_before = record.log;
  const bool is_made = wanted.make(this, wanted.data, lend(fixed_defines)) != 0 && !failure_;
  if (failure_ && failure_->kind() != ErrorKind::cancelled) failure_.reset();
  record.log = log_before;
  tools.time_left = time_left;
  return is_made;
}

hawk_strings Call::lend(Strings strings) {
  return lent_arrays_.emplace_back(c_strings(lent_strings_.emplace_back(std::move(strings))))
      .data();
}

// Null if it is empty.
const char* Call::lend_text(std::string text) {
  return text.empty() ? nullptr : lend({std::move(text)})[0];
}

std::string Call::bytes_of(const hawk_blob& blob) {
  if (blob.data) return {blob.data, blob.length};
  const auto path = absolute_path(text_of(blob.name), tools.work_dir());
  if (!status_of(path)) {
    throw Error(ErrorKind::compile, "the compiler wrote no output; is a flag such as -E to blame?");
  }
  return read_file(path, limits::image_bytes, "the compiler's output");
}

int Call::run_tool(const hawk_command& command, const char** output) {
  const auto argv = to_strings(command.argv), environment = to_strings(command.environment);
  const bool is_question = command.flags & (HAWK_RUN_REMEMBER | HAWK_RUN_ABOUT_MACHINE);
  if (argv.empty() || !argv.front().starts_with('/') || (!is_question && phase_ == Phase::other)) {
    throw Error(ErrorKind::toolchain,
                "the plugin " + plugin_.name +
                    " ran a tool by a relative path, or outside a compile without remembering it");
  }
  auto outcome = is_question ? tools.ask(argv, environment, command.flags)
                             : tools.run(argv, environment, command.flags);
  if (output) *output = lend({std::move(outcome.output)})[0];
  return outcome.status;
}

void Call::lend_services() {
  using Text = const char*;
  setting = [](hawk_call* call, Text name) {
    static const Text nothing = nullptr;
    return serve(call, &nothing, [&](Call& self) {
      const auto& all = self.setup_.settings.all;
      const auto found = all.find(name);
      if (found == all.end() || !is_visible(*found->second.row, self.plugin_, self.phase_)) {
        return &nothing;
      }
      const auto special = self.overrides.find(name);
      return self.lend(special == self.overrides.end() ? found->second.items : special->second);
    });
  };
  variable = [](hawk_call* call, Text name) {
    return serve(call, Text{}, [&](Call& self) {
      const bool is_keyed = self.phase_ != Phase::other || contains(self.plugin_.environment, name);
      if (is_keyed) return self.lend_text(keyed_variables(self.setup_, self.plugin_)[name]);
      const auto value = self.setup_.session.environment.find(name);
      return value ? self.lend({std::string(*value)})[0] : nullptr;
    });
  };
  find_program = [](hawk_call* call, Text name) {
    return serve(call, Text{}, [&](Call& self) {
      return self.lend_text(self.setup_.session.environment.find_program(name));
    });
  };
  work_dir = [](hawk_call* call) {
    return serve(call, Text{}, [](Call& self) { return self.tools.work_dir().c_str(); });
  };
  run = [](hawk_call* call, const hawk_command* command, Text* output) {
    if (output) *output = "";
    return serve(call, -1, [&](Call& self) { return self.run_tool(read_struct(command), output); });
  };
  depend = [](hawk_call* call, Text path) {
    serve(call, [&](Call& self) {
      if (self.phase_ == Phase::other) return note_look(path);
      self.tools.seen().add_reported(absolute_path(path, self.tools.work_dir()), self.started_);
    });
  };
  uncacheable = [](hawk_call* call, Text reason) {
    Ledger::spoil();
    serve(call,
          [&](Call& self) { self.tools.seen().doubt = reason && *reason ? reason : "unsure"; });
  };
  log = [](hawk_call* call, Text text) {
    serve(call, [&](Call& self) { self.record.log += text_of(text); });
  };
  warn = [](hawk_call* call, Text name, Text message) {
    serve(call, [&](Call& self) { self.setup_.warn({name, message}); });
  };
  fail = [](hawk_call* call, std::uint32_t kind, Text name, Text message) {
    serve(call, [&](Call& self) {
      const auto subject = name ? self.setup_.settings.describe(name) + ": " : "";
      throw Error(kind_of(kind), subject + text_of(message));
    });
  };
}

void Call::lend_answers() {
  using Text = const char*;
  prepare = [](hawk_call* call, const hawk_preparation* given) {
    return serve(call, hawk_strings{}, [wanted = read_struct(given)](Call& self) {
      auto fixed = self.preparer ? self.preparer(wanted) : std::nullopt;
      return fixed ? self.lend(std::move(*fixed)) : nullptr;
    });
  };
  set_toolchain = [](hawk_call* call, const hawk_toolchain* given) {
    serve(call, [found = read_struct(given)](Call& self) {
      self.found_toolchain = {text_of(found.version),  to_strings(found.archs),
                              to_strings(found.files), to_strings(found.roots),
                              to_strings(found.notes), {}};
    });
  };
  rank_last = [](hawk_call* call) {
    serve(call, [](Call& self) {
      if (self.found_toolchain) self.found_toolchain->is_last_resort = true;
    });
  };
  add_arch = [](hawk_call* call, Text arch) {
    serve(call, [&](Call& self) { add_unique(self.archs, arch); });
  };
  add_unit = [](hawk_call* call, std::size_t source, Text kind, hawk_strings list) {
    serve(call,
          [&](Call& self) { self.units.push_back({source, text_of(kind), to_strings(list)}); });
  };
  add_link = [](hawk_call* call) { serve(call, [](Call& self) { self.wants_link = true; }); };
  add_detail = [](hawk_call* call, Text name, Text value) {
    serve(call, [&](Call& self) { self.details[name] = text_of(value); });
  };
  add_blob = [](hawk_call* call, const hawk_blob* given) {
    serve(call, [blob = read_struct(given)](Call& self) {
      self.record.blobs.push_back({text_of(blob.name), self.bytes_of(blob)});
    });
  };
  add_kernel = [](hawk_call* call, const hawk_kernel* given) {
    serve(call, [kernel = read_struct(given)](Call& self) {
      self.record.kernels.push_back({text_of(kernel.name), text_of(kernel.symbol),
                                     text_of(kernel.arch), known(kernel.registers),
                                     known(kernel.shared_bytes), known(kernel.spill_bytes)});
    });
  };
}

}  // namespace hawk
