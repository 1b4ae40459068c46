#include "modules/launcher/command.hpp"

#include <unistd.h>

#include "modules/launcher/run_outputs.hpp"
#include "util/file_kinds.hpp"
#include "util/machine.hpp"

namespace hawk::launcher {
namespace {

// The working directory's path holds no link, so each ".." leads where it seems to.
std::string relative_to(std::string folder, std::string_view path) {
  Strings parts;
  for (; !path_below(path, folder); folder = parent_of(folder)) parts.emplace_back("..");
  const auto rest = path_below(path, folder).value_or("");
  if (const auto start = rest.find_first_not_of('/'); start != rest.npos) {
    parts.emplace_back(rest.substr(start));
  }
  if (parts.empty()) return ".";
  return (parts.front().starts_with('-') || parts.front().starts_with('@') ? "./" : "") +
         join(parts, "/");
}

// Returns "" unless the working directory lies in launcher.base_dir.
std::string base_dir(const RequestContext& context) {
  const auto& given = context.settings().text("launcher.base_dir");
  const auto real = given.empty() ? given : context.system.real_path(given);
  return !real.empty() && path_below(context.system.cwd(), real) ? real : "";
}

class ReadingLaunch : public hawk_launch {
 public:
  ReadingLaunch(const RequestContext& context, const Strings& words)
      : hawk_launch{},
        cwd_(context.system.cwd()),
        base_(base_dir(context)),
        argv_(c_strings(words)) {
    size = sizeof(hawk_launch);
    argv = argv_.data();
    cwd = cwd_.c_str();
    relative_path = [](hawk_launch* launch, const char* path) noexcept {
      auto& self = *static_cast<ReadingLaunch*>(launch);
      if (self.base_.empty() || path[0] != '/' || !path_below(path, self.base_)) return path;
      return self.lent_.emplace_back(relative_to(self.cwd_, path)).c_str();
    };
    set_reading = [](hawk_launch* launch, const hawk_reading* given) noexcept {
      const auto its = read_struct(given);
      static_cast<ReadingLaunch*>(launch)->reading = {its.pass_through ? its.pass_through : "",
                                                      to_strings(its.argv),
                                                      to_strings(its.key),
                                                      to_strings(its.sources),
                                                      its.output ? its.output : "",
                                                      its.uses,
                                                      to_strings(its.movable_folders)};
    };
  }

  std::optional<Reading> reading;

 private:
  const std::string cwd_, base_;
  const std::vector<const char*> argv_;
  std::deque<std::string> lent_;
};

Sha256 start_key(const char* kind, const std::vector<Fact>& facts) {
  Sha256 key;
  key.add_field(kind).add_field(std::to_string(facts.size()));
  for (const auto& [what, name, value] : facts)
    key.add_field(what).add_field(name).add_field(value);
  return key;
}

}  // namespace

std::string shown_path(const std::string& path, const std::string& cwd) {
  return display_path(absolute_path(path, cwd), cwd);
}

std::optional<Reading> read_command(const RequestContext& context, const Plugin& plugin,
                                    const Strings& argv) {
  ReadingLaunch launch(context, argv);
  if (plugin.launcher.read) plugin.launcher.read(&launch);
  auto& reading = launch.reading;
  if (reading && reading->pass_through.empty() && reading->sources.empty()) {
    reading->pass_through = "no-source";
  }
  if (reading && reading->argv.empty()) reading->argv = argv;
  if (reading && reading->key.empty()) reading->key = reading->argv;
  return std::move(reading);
}

WrappedCommand::WrappedCommand(const RequestContext& its_context, const Plugin& its_plugin,
                               Reading its_reading, Variables its_variables)
    : context(its_context),
      plugin(its_plugin),
      reading(std::move(its_reading)),
      variables(std::move(its_variables)),
      label(shown_path(reading.sources.front(), cwd)),
      has_terminal(::isatty(STDERR_FILENO)) {
  surroundings_.push_back({"toolchain", "plugin", plugin.name + " " + plugin.api.version});
  std::set<std::string> names = {"LD_PRELOAD"};
  for (const auto& name : to_strings(plugin.launcher.environment)) names.insert(name);
  for (const auto& name : context.settings().at("pass_env").items) names.insert(name);
  for (const auto& name : names) {
    // The look is for the evidence. The compiler's own value lacks the interposer.
    context.system.find_variable(name);
    const auto found = variables.find(name);
    if (found != variables.end()) surroundings_.push_back({"environment", name, found->second});
  }
  if (reading.uses & HAWK_USES_CPU) {
    context.system.note_machine();
    surroundings_.push_back({"toolchain", "native", hex(cpu_digest().substr(0, 16))});
  }
  if (reading.uses & HAWK_USES_DEVICES) {
    surroundings_.push_back({"toolchain", "devices", join(probe_devices(context, plugin), " ")});
  }
  choose_roots();
}

WrappedCommand::WrappedCommand(const RequestContext& its_context, const Step& its_unit,
                               const Command& command)
    : context(its_context),
      plugin(its_unit.plan.plugin),
      reading{.pass_through = "", .argv = command.argv},
      variables(from_items(command.environment)),
      unit(&its_unit),
      cwd(command.cwd),
      roots(its_unit.roots) {
  std::ranges::copy_if(its_unit.facts, std::back_inserter(surroundings_), [](const Fact& fact) {
    return fact.what == "toolchain" || fact.what == "environment";
  });
  // The headers from memory are no inputs, and one of them could hide a file that a step read.
  for (const auto& [name, bytes] : context.request.headers) {
    surroundings_.push_back({"header", std::string(name), ""});
  }
}

void WrappedCommand::choose_roots() {
  is_in_base_dir = !base_dir(context).empty();
  const auto offer = [&](const std::string& name, const std::string& folder, bool is_offered) {
    const auto names_it = [&](const std::string& text) { return holds(text, folder); };
    if (is_offered && !(reading.uses & HAWK_USES_FOLDER) && spelled_cwd() == cwd &&
        std::ranges::none_of(reading.key, names_it) &&
        std::ranges::none_of(surroundings_, names_it, &Fact::value)) {
      roots.push_back({name, folder, true});
    } else {
      fixed_folders_.push_back({"source", "folder", folder});
    }
  };
  const auto& movable = reading.movable_folders;
  offer("cwd", cwd, is_in_base_dir || contains(movable, cwd));
  for (std::size_t i = 0; i < movable.size(); ++i) {
    if (movable[i] != cwd) offer("folder" + std::to_string(i), movable[i], is_users()(movable[i]));
  }
}

std::string WrappedCommand::stable_name(const std::string& path) const {
  const bool can_move = path.starts_with('/') && contains(reading.movable_folders, parent_of(path));
  return can_move ? name_of(path) : shown_path(path, cwd);
}

// Compilers take the working directory's path from PWD, if that leads there.
std::string WrappedCommand::spelled_cwd() const {
  auto spelled = context.system.variable("PWD");
  const bool is_other_name =
      spelled.starts_with('/') && spelled != cwd && context.system.real_path(spelled) == cwd;
  return is_other_name ? spelled : cwd;
}

Digest WrappedCommand::key(InputChecker& checker, std::vector<Fact>& facts) const {
  facts = surroundings_;
  facts.insert(facts.end(), fixed_folders_.begin(), fixed_folders_.end());
  if (const auto spelled = spelled_cwd(); spelled != cwd) {
    facts.push_back({"environment", "PWD", spelled});
  }
  Sha256 key = start_key("command 2", facts);
  const auto& compiler = reading.argv.front();
  key.add_field(checker.digest(compiler)).add_field(std::to_string(reading.key.size()));
  facts.push_back({"toolchain", compiler, short_hex(checker.digest(compiler))});
  for (const auto& word : reading.key) key.add_field(word);

  const std::set<std::string_view> sources(reading.sources.begin(), reading.sources.end());
  Sha256 order;
  for (const auto& word : std::span(reading.key).subspan(1)) {
    order.add_field(word);
    if (!sources.contains(word)) facts.push_back({"flag", word, "given"});
  }
  facts.push_back({"flag", "order", short_hex(order.finish())});

  for (const auto& source : reading.sources) {
    const auto path = absolute_path(source, cwd);
    const auto input = checker.confirm(path, {AccessKind::read, checker.stamp(path)});
    const auto digest = input ? input->digest : Digest();
    key.add_field(digest);
    facts.push_back({"source", stable_name(source), short_hex(digest)});
  }
  return key.finish();
}

Digest WrappedCommand::step_key(const Strings& words, const std::string& steps_folder) const {
  Sha256 key = start_key(unit ? "unit's step 1" : "step 2", surroundings_);
  const bool can_move = unit || (is_in_base_dir && find_root(roots, "cwd"));
  key.add_field(can_move ? "" : spelled_cwd());
  for (const auto& word : words) {
    const auto general = without_folder(word, steps_folder);
    key.add_field(unit ? replace_all(general, cwd, "\001work\001") : general);
  }
  return key.finish();
}

Digest WrappedCommand::shared_key(const std::string& text) const {
  return start_key("shared 1", surroundings_).add_field(text).finish();
}

bool WrappedCommand::is_link() const {
  return std::ranges::none_of(reading.sources, [](const auto& path) {
    return is_named_as_code(path) && !is_shared_library(name_of(path));
  });
}

std::string WrappedCommand::title() const {
  return is_link() && !reading.output.empty() ? shown_path(reading.output, cwd) : label;
}

SystemView::PathFilter WrappedCommand::is_users() const {
  if (unit) return unit->is_users();
  return [this](const std::string& path) {
    const auto lies_in = [&](const char* dir) { return path_below(path, dir).has_value(); };
    return (cwd != "/" && path_below(path, cwd)) ||
           std::ranges::none_of(std::array{"/usr", "/lib", "/lib64", "/bin", "/etc"}, lies_in);
  };
}

InputChecker WrappedCommand::make_checker() const {
  return {context.cache(), context.system.with_users_paths(is_users())};
}

}  // namespace hawk::launcher
