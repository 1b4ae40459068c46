#include "core/plugin/call.hpp"

#include "core/plugin/loader.hpp"
#include "util/first_failure.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"

namespace hawk::inline core::inline plugin {
namespace {

std::string text_of(const char* text) {
  return text ? text : "";
}

std::optional<std::int64_t> known(std::int64_t count) {
  return count < 0 ? std::nullopt : std::optional(count);
}

ErrorKind kind_of(std::uint32_t failure) {
  if (failure == HAWK_FAIL_COMPILE) return ErrorKind::compile;
  if (failure == HAWK_FAIL_SETTING) return ErrorKind::setting;
  return failure == HAWK_FAIL_INPUT ? ErrorKind::input : ErrorKind::toolchain;
}

}  // namespace

bool is_visible(const SettingSpec& spec, const Plugin& plugin, Phase phase) {
  if (spec.name == "opt_level" && !plugin.accepts_opt_level) return false;
  if (phase == Phase::other) return true;
  if (!spec.plugins.empty() && !contains(spec.plugins, plugin.name)) return false;
  return spec.effect == Effect::compile || (spec.effect == Effect::link && phase == Phase::link);
}

Call::Call(const ResolvedRequest& request, SystemView system, Tools& tools, const Plugin& plugin,
           const Toolchain* found, Phase phase)
    : hawk_call{},
      request_(request),
      system_(std::move(system)),
      tools_(tools),
      plugin_(plugin),
      phase_(phase) {
  size = sizeof(hawk_call);
  if (found) {
    toolchain_ = {sizeof toolchain_,  found->version.c_str(), lend(found->archs),
                  lend(found->files), lend(found->roots),     lend(found->notes)};
    toolchain = &toolchain_;
  }
  if (!plugin.names_its_inputs) system_.mark_uncacheable();
  lend_services();
  lend_answers();
}

template <class Result, class Action>
Result Call::serve(hawk_call* call, Result on_failure, const Action& action) noexcept {
  Call& self = *static_cast<Call*>(call);
  return keeping_first_failure(self.failure_, on_failure, [&] { return action(self); });
}

template <class Action>
void Call::serve(hawk_call* call, const Action& action) noexcept {
  serve(call, false, [&](Call& self) {
    action(self);
    return true;
  });
}

bool Call::make(const hawk_preparation& wanted, const Strings& fixed_defines) {
  if (failure_) return false;
  const auto log_before = printed;
  const bool is_made = wanted.make(this, wanted.data, lend(fixed_defines)) != 0 && !failure_;
  if (failure_ && failure_->kind() != ErrorKind::cancelled) failure_.reset();
  printed = log_before;
  return is_made;
}

hawk_strings Call::lend(Strings strings) {
  return lent_arrays_.emplace_back(c_strings(lent_strings_.emplace_back(std::move(strings))))
      .data();
}

// The C interface has a null pointer for an empty text.
const char* Call::lend_text(std::string text) {
  return text.empty() ? nullptr : lend({std::move(text)})[0];
}

std::string Call::bytes_of(const hawk_blob& blob) {
  if (blob.data) return {blob.data, blob.length};
  const auto path = absolute_path(text_of(blob.name), tools_.work_dir());
  if (!system_.status(path)) {
    throw Error(ErrorKind::compile, "the compiler wrote no output; is a flag such as -E to blame?");
  }
  return system_.read(path, limits::image_bytes, "the compiler's output");
}

// A path that ends with a slash is a folder whose names were read.
void Call::note_look(const std::string& path) const {
  if (!system_.is_recording()) return;
  system_.real_path(path);
  // Unrecorded, because it is noted as a listing.
  if (path.ends_with('/')) system_.note_status(path, system_.unrecorded_files().status(path), true);
}

int Call::run_tool(const hawk_command& command, const char** output) {
  const auto argv = to_strings(command.argv), environment = to_strings(command.environment);
  const bool is_question = command.flags & (HAWK_RUN_REMEMBER | HAWK_RUN_ABOUT_MACHINE);
  if (argv.empty() || !argv.front().starts_with('/') || (!is_question && phase_ == Phase::other)) {
    throw Error(
        ErrorKind::toolchain,
        format_text("the plugin {} ran a tool by a relative path, or outside a compile without "
                    "remembering it",
                    plugin_.name));
  }
  auto outcome = is_question ? tools_.ask(argv, environment, command.flags)
                             : tools_.run(argv, environment, command.flags);
  if (output) *output = lend({std::move(outcome.output)})[0];
  return outcome.status;
}

void Call::lend_services() {
  using Text = const char*;
  setting = [](hawk_call* call, Text name) {
    static const Text nothing = nullptr;
    return serve(call, &nothing, [&](Call& self) {
      const auto& all = self.request_.settings.all;
      const auto found = all.find(name);
      if (found == all.end() || !is_visible(*found->second.spec, self.plugin_, self.phase_)) {
        return &nothing;
      }
      const auto special = self.overrides.find(name);
      return self.lend(special == self.overrides.end() ? found->second.items : special->second);
    });
  };
  variable = [](hawk_call* call, Text name) {
    return serve(call, Text{}, [&](Call& self) {
      const bool is_keyed = self.phase_ != Phase::other || contains(self.plugin_.environment, name);
      if (is_keyed)
        return self.lend_text(self.request_.keyed_variables(self.plugin_, self.system_)[name]);
      const auto value = self.system_.find_variable(name);
      return value ? self.lend({std::string(*value)})[0] : nullptr;
    });
  };
  find_program = [](hawk_call* call, Text name) {
    return serve(call, Text{},
                 [&](Call& self) { return self.lend_text(self.system_.find_program(name)); });
  };
  work_dir = [](hawk_call* call) {
    return serve(call, Text{}, [](Call& self) { return self.tools_.work_dir().c_str(); });
  };
  run = [](hawk_call* call, const hawk_command* command, Text* output) {
    if (output) *output = "";
    return serve(call, -1, [&](Call& self) { return self.run_tool(read_struct(command), output); });
  };
  depend = [](hawk_call* call, Text path) {
    serve(call, [&](Call& self) {
      if (self.phase_ == Phase::other) return self.note_look(path);
      self.tools_.accesses.add_reported(absolute_path(path, self.tools_.work_dir()), self.started_);
    });
  };
  uncacheable = [](hawk_call* call, Text reason) {
    serve(call, [&](Call& self) {
      self.system_.mark_uncacheable();
      self.tools_.accesses.uncacheable_reason = reason && *reason ? reason : "unsure";
    });
  };
  log = [](hawk_call* call, Text text) {
    serve(call, [&](Call& self) { self.printed += text_of(text); });
  };
  warn = [](hawk_call* call, Text name, Text message) {
    serve(call, [&](Call& self) { self.tools_.warn({name, message}); });
  };
  fail = [](hawk_call* call, std::uint32_t kind, Text name, Text message) {
    serve(call, [&](Call& self) {
      const auto subject = name ? self.request_.settings.describe(name) + ": " : "";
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
      self.blobs.push_back({text_of(blob.name), self.bytes_of(blob)});
    });
  };
  add_kernel = [](hawk_call* call, const hawk_kernel* given) {
    serve(call, [kernel = read_struct(given)](Call& self) {
      self.kernels.push_back({text_of(kernel.name), text_of(kernel.symbol), text_of(kernel.arch),
                              known(kernel.registers), known(kernel.shared_bytes),
                              known(kernel.spill_bytes)});
    });
  };
}

}  // namespace hawk::inline core::inline plugin
