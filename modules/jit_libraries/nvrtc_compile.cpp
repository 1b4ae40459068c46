#include "modules/jit_libraries/nvrtc_compile.hpp"

#include <algorithm>

#include "modules/jit_libraries/hook_action.hpp"
#include "modules/jit_libraries/nvrtc_watch.hpp"
#include "modules/launcher/run_outputs.hpp"

namespace hawk::jit_libraries {
namespace {

using launcher::Event;

// The options that decide how a compile is cached.
struct Options {
  Options(Strings words, const SystemView& system) {
    for (auto& word : split(system.variable("NVRTC_APPEND_FLAGS"), " ")) words.push_back(word);
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto word = trim(words[i]);
      const auto bare = word.substr(std::min(word.find_first_not_of('-'), word.size()));
      const auto name = word.starts_with("-I") ? "I" : bare.substr(0, bare.find_first_of("= "));
      std::string value(
          trim(bare.substr(std::min(bare.find_first_not_of('=', name.size()), bare.size()))));
      if (contains({"I", "include-path", "include", "pre-include"}, name)) {
        if (value.empty() && i + 1 < words.size()) value = words[++i];
        (value.starts_with('/') ? absolute_paths : relative_paths).push_back(value);
      }
      may_use_pch |= contains({"pch", "use-pch", "create-pch"}, name);
      has_debug_info |= contains({"G", "device-debug", "lineinfo", "generate-line-info"}, name);
      if (name == "create-pch") pass_through = "precompiled-header";
      if (name == "time" || name == "fdevice-time-trace") pass_through = "report";
    }
  }

  Strings absolute_paths, relative_paths;
  bool may_use_pch = false, has_debug_info = false;
  std::string pass_through;
};

// NVRTC looks for headers beside the program's name, and in the working directory.
Roots roots_of(const NvrtcProgram& program, const SystemView& system) {
  Roots roots = {{"cwd", system.cwd(), true}};
  const auto folder = parent_of(program.name);
  const auto is_below = [&](const std::string& temporary) {
    return !temporary.empty() &&
           !path_below(folder, absolute_path(temporary, "/")).value_or("").empty();
  };
  if (program.name.starts_with('/') && (is_below("/tmp") || is_below(system.variable("TMPDIR")))) {
    roots.push_back({"folder", folder, true});
  }
  std::ranges::sort(roots, std::greater(), &Root::path);
  return roots;
}

bool steers_nvrtc(std::string_view variable) {
  const auto starts_it = [&](std::string_view start) { return variable.starts_with(start); };
  return std::ranges::any_of(
      std::array{"NVRTC", "NVVM_", "NV_NVVM_", "LIBNVVM_", "EDG_", "LLVM_OVERRIDE_"}, starts_it);
}

std::vector<Fact> facts_of(const NvrtcProgram& program, const Options& options, const Roots& roots,
                           const RequestContext& context, std::vector<Fact> facts) {
  const Root* folder = find_root(roots, "folder");
  // The length of __FILE__ can reach the code although its text does not.
  facts.push_back(
      {"source", "name",
       folder ? "<" + std::to_string(folder->path.size()) + " bytes>/" + name_of(program.name)
              : program.name});
  facts.push_back({"source", "text", hex(sha256(program.source))});
  for (const auto& [name, text] : program.headers)
    facts.push_back({"header", name, hex(sha256(text))});
  for (const auto& each : program.name_expressions)
    facts.push_back({"setting", "name_expressions", each});
  for (const auto& option : program.options) facts.push_back({"flag", option, "given"});
  if (!options.relative_paths.empty() || options.has_debug_info) {
    facts.push_back({"source", "folder", context.system.cwd()});
  }
  if (folder && options.has_debug_info) facts.push_back({"source", "folder", folder->path});
  const auto& passed = context.settings().at("pass_env").items;
  for (const auto& [name, value] : Environment::current()->variables) {
    if (!steers_nvrtc(name) && !contains(passed, name)) continue;
    facts.push_back({"environment", std::string(name), std::string(value)});
  }
  return facts;
}

// Most programs have no name, or a checksum for one. So the first kernel's name is used if it
// shows.
std::string label_of(const NvrtcProgram& program) {
  const auto& text = program.source;
  const auto name_at = text.find("void ", text.find("__global__"));
  const auto words =
      name_at == text.npos ? Strings() : split(text.substr(name_at + 5, 100), "(< \t\r\n");
  if (!words.empty() && !words.front().starts_with("__")) return words.front();
  if (!program.name_expressions.empty())
    return split(program.name_expressions.front() + "<?", "<").front();
  return program.name.empty() ? "default_program" : name_of(program.name);
}

// PTX spells a string as a list of numbers.
bool names_folder(std::string_view output, const std::string& folder) {
  Strings numbers;
  for (const unsigned char c : folder + "/") numbers.push_back(std::to_string(c));
  return holds(output, folder + "/") || holds(output, join(numbers, ", ")) ||
         holds(output, join(numbers, ","));
}

class NvrtcAction : public HookAction {
 public:
  NvrtcAction(Session& session, const RequestContext& context, NvrtcProgram& program,
              const Options& options, Subject subject, std::vector<Fact> facts)
      : HookAction(session, context, std::move(subject)), program_(program), options_(options) {
    facts_ = std::move(facts);
    for (Fact& fact : facts_) {
      if (fact.value.size() == 64 && fact.what != "environment") fact.value.resize(16);
    }
  }

  std::optional<int> status;  // It is set once NVRTC itself has compiled.

 private:
  std::optional<Event> compile() override {
    auto seen = watch_compile(context_.system.cwd(), options_.may_use_pch,
                              [&] { status = program_.compile_uncached(); });
    if (status != nvrtc_success) return Event{.reason = "compile-failed"};
    if (!seen.read_with_clock.empty() || is_time_named()) {
      return Event{.reason = "time-macro",
                   .detail = "it names __DATE__, __TIME__ or __TIMESTAMP__"};
    }
    if (!seen.uncacheable_reason.empty()) {
      return Event{.reason = "not-watched", .detail = seen.uncacheable_reason};
    }
    Record made;
    if (auto why = add_inputs(std::move(seen), made); !why.empty()) {
      return Event{.reason = "input-changed", .detail = std::move(why)};
    }
    add_outputs(made);
    record = std::move(made);
    return std::nullopt;
  }

  bool is_time_named() const {
    return names_time_macro(program_.source) ||
           std::ranges::any_of(program_.options, names_time_macro) ||
           std::ranges::any_of(program_.headers,
                               [](const auto& each) { return names_time_macro(each.second); });
  }

  // A look in a root's folder moves with it, unless an option leads there.
  std::string add_inputs(FileAccesses seen, Record& made) const {
    const auto own_file = absolute_path(program_.name, context_.system.cwd());
    FileAccesses beside;
    std::erase_if(seen.paths, [&](const auto& each) {
      const auto& [path, access] = each;
      const bool is_mere_look = access.kind != AccessKind::read;
      if (access.kind == AccessKind::folder || (path == own_file && is_mere_look)) return true;
      const auto holds_it = [&](const std::string& dir) {
        return path_below(each.first, absolute_path(dir, "/")).has_value();
      };
      const auto root = std::ranges::find_if(roots, holds_it, &Root::path);
      if (root == roots.end() || std::ranges::any_of(options_.absolute_paths, holds_it))
        return false;
      // A file that is there may have been named by its whole path.
      if (access.kind != AccessKind::absent) made.pins[root->name] = root->path;
      beside.add(path, access);
      return true;
    });
    beside.unsteady = seen.unsteady;
    InputChecker checker(context_.cache(), context_.system.with_users_paths());
    const std::string no_work_dir = "/dev/null";
    const auto why = record_inputs(beside, {no_work_dir, roots}, checker, made);
    return why.empty() ? record_inputs(seen, {no_work_dir, {}}, checker, made) : why;
  }

  void add_outputs(Record& made) const {
    const NvrtcLibrary& library = program_.library;
    for (const std::string name : nvrtc_outputs) {
      std::size_t size = 0;
      if (!library.has("nvrtcGet" + name) ||
          library.call("nvrtcGet" + name + "Size", program_.handle, &size) != nvrtc_success) {
        continue;
      }
      std::string bytes(size, '\0');
      if (library.call("nvrtcGet" + name, program_.handle, bytes.data()) != nvrtc_success) continue;
      // The other forms are compressed, so a path in them would not show.
      const bool is_opaque = size > 0 && !contains({"ProgramLog", "PTX", "CUBIN"}, name);
      for (const Root& root : roots) {
        const bool may_hold_it = is_opaque ? root.name == "folder" : names_folder(bytes, root.path);
        if (may_hold_it && (name != "ProgramLog" || root.name == "cwd"))
          made.pins[root.name] = root.path;
      }
      if (name == "ProgramLog") bytes = launcher::with_marks(std::move(bytes), roots);
      made.blobs.push_back({name, std::move(bytes)});
    }
    for (const auto& expression : program_.name_expressions) {
      const char* lowered = nullptr;
      library.call("nvrtcGetLoweredName", program_.handle, expression.c_str(), &lowered);
      if (lowered) made.blobs.push_back({"=" + expression, lowered});
    }
  }

  NvrtcProgram& program_;
  const Options& options_;
};

// Sets `status` as soon as NVRTC has given one, since a fault may follow.
void compile_cached(NvrtcProgram& program, std::optional<int>& status) {
  Session session(process_context());
  const auto request = session.resolve({});
  const auto context = session.context_for(request);
  const Options options(program.options, context.system);
  InputChecker files(context.cache(), context.system);
  const auto& identity = program.library.identity(files);
  Event passed{Event::passed_through, label_of(program), options.pass_through,
               identity.why_uncached};
  if (!identity.why_uncached.empty()) passed.reason = "unknown-compiler";
  if (request.settings.text("cache.mode") == "off") passed.reason = "cache-off";
  if (!passed.reason.empty()) {
    // A later compile may use the header that this one precompiles.
    watch_compile(context.system.cwd(), options.may_use_pch,
                  [&] { status = program.compile_uncached(); });
    return launcher::count_event(session, passed);
  }

  const auto roots = roots_of(program, context.system);
  auto facts = facts_of(program, options, roots, context, identity.facts);
  Sha256 key;
  key.add_field("nvrtc 1");
  for (const auto& [what, name, value] : facts)
    key.add_field(what).add_field(name).add_field(value);
  NvrtcAction action(session, context, program, options,
                     {"nvrtc", passed.label, key.finish(), roots}, std::move(facts));
  try {
    action.run();
  } catch (const std::exception&) {
    status = action.status;
    throw;
  }
  status = action.status;
  if (status) return;
  auto& cached = program.cached.emplace();
  for (auto& [name, bytes] : action.result().blobs) {
    cached[name] =
        name == "ProgramLog" ? launcher::with_paths(std::move(bytes), roots) : std::move(bytes);
  }
}

}  // namespace

int NvrtcProgram::compile_uncached() {
  return library.call("nvrtcCompileProgram", handle, static_cast<int>(options.size()),
                      c_strings(options).data());
}

int NvrtcProgram::compile() noexcept {
  std::optional<int> status;
  try {
    compile_cached(*this, status);
    return status.value_or(nvrtc_success);
  } catch (const Error& error) {
    // The user has forbidden the compile.
    if (error.kind() == ErrorKind::cancelled) {
      cached = {{"ProgramLog", std::string("hawk: error: ") + error.what() + '\n' + '\0'}};
      has_compiled_since_hit = true;
      return nvrtc_compile_error;
    }
    report_fault(error);
  } catch (const std::exception& fault) {
    report_fault(fault);
  }
  return status ? *status : compile_uncached();
}

}  // namespace hawk::jit_libraries
