#include "modules/frontend/routing.hpp"

#include <algorithm>

#include "hawk/ext.hpp"
#include "modules/fastpath/answer_once.hpp"
#include "modules/queries/queries.hpp"
#include "util/fields.hpp"

namespace hawk {
namespace {

Strings without_host(Strings targets) {
  std::erase(targets, "host");
  return targets;
}

class Router {
 public:
  Router(const Choices& choices, Session& session, Evidence* evidence)
      : choices_(choices),
        session_(session),
        evidence_(evidence),
        plugins_(session.resolve({}, evidence).plugins.plugins) {
    for (const auto& plugin : plugins_) add_unique(all_, plugin.target);
  }

  Settings route(std::vector<Request>& requests, std::vector<Warning>& warnings) {
    for (const auto& item : choices_.plugins) route_plugin(split_prefix(item).second);
    for (const auto& item : choices_.archs) route_archs(item);
    settle_targets(requests);
    route_other_archs();
    for (const auto& item : choices_.emits) {
      const auto [target, emit] = addressed("--emit", item);
      settings_[target + ".emit"] = emit;
    }
    std::map<std::string, Strings> flags;
    for (const auto& item : choices_.flags) {
      const auto [target, flag] = addressed("--flag", item);
      flags[target].push_back(flag);
    }
    for (const auto& plugin : plugins_) settings_[plugin.name + ".flags"] = flags[plugin.target];
    for (const auto& [target, archs] : archs_) settings_[target + ".arch"] = archs;
    check_archs_are_used(warnings);
    return std::move(settings_);
  }

 private:
  Strings default_targets(const Request& request) const {
    return choose_targets(session_.resolve(request, evidence_).plugins, request);
  }

  // Splits TARGET=VALUE. The returned target is empty if the item names none.
  std::pair<std::string, std::string> split_prefix(const std::string& item) const {
    const auto equals = item.find('=');
    const auto target = item.substr(0, equals);
    if (equals == std::string::npos || !contains(all_, target)) return {"", item};
    return {target, item.substr(equals + 1)};
  }

  std::pair<std::string, std::string> addressed(const std::string& option,
                                                const std::string& item) const {
    auto parts = split_prefix(item);
    if (parts.first.empty()) parts.first = only_target(option, item, built_);
    return parts;
  }

  static std::string only_target(const std::string& option, const std::string& item,
                                 const Strings& targets) {
    if (targets.size() == 1) return targets.front();
    throw Error(ErrorKind::usage, "this build is for " + join(targets, " and ") +
                                      ", so say which one " + option + " is for, as in " + option +
                                      " " + targets.back() + "=" + item);
  }

  void route_plugin(const std::string& name) {
    Strings names;
    for (const auto& plugin : plugins_) {
      names.push_back(plugin.name);
      if (plugin.name != lower(name)) continue;
      settings_[plugin.target + ".plugin"] = plugin.name;
      return add_unique(implied_, plugin.target);
    }
    throw Error(ErrorKind::usage, "unknown plugin " + quote(name) + "; did you mean " +
                                      quote(nearest(name, names)) + "? There are " +
                                      join(names, ", "));
  }

  // Returns the device target that accepts `text` as archs, or an empty string unless exactly one
  // does. `why` collects the errors of the targets that reject it.
  std::string reader_of(const std::string& text, Strings* why = nullptr) const {
    Strings readers;
    for (const auto& target : without_host(all_)) {
      try {
        read_archs(session_, target, text, evidence_);
        readers.push_back(target);
      } catch (const Error& error) {
        if (why) add_unique(*why, error.what());
      }
    }
    return readers.size() == 1 ? readers.front() : "";
  }

  void give(const std::string& target, const std::string& archs) {
    archs_[target].push_back(archs);
    add_unique(implied_, target);
  }

  void route_archs(const std::string& item) {
    const auto [target, list] = split_prefix(item);
    if (!target.empty()) return give(target, list);
    // Parsing `native` would probe every vendor's GPUs, so defer it until the targets are known.
    const auto reader_unless_native = [&](const std::string& text) {
      return holds(lower(text), "native") ? "" : reader_of(text);
    };
    if (const auto reader = reader_unless_native(list); !reader.empty()) return give(reader, list);
    for (const auto& arch : split(list, ",; ")) {
      const auto reader = reader_unless_native(arch);
      if (reader.empty()) {
        unread_.push_back(arch);
      } else {
        give(reader, arch);
      }
    }
  }

  void route_other_archs() {
    const auto devices = without_host(built_);
    for (const auto& arch : unread_) {
      Strings why;
      if (devices.size() == 1 || holds(lower(arch), "native")) {
        // Pass the arch on, so that the target itself reports what is wrong with it.
        give(only_target(arch_option_, arch, devices.empty() ? built_ : devices), arch);
      } else if (reader_of(arch, &why).empty()) {
        throw Error(ErrorKind::setting, arch_option_ + " " + quote(arch) +
                                            " belongs to no one device target; for a CPU, write " +
                                            arch_option_ + " host=" + arch + "\n" +
                                            join(why, "\n"));
      }
    }
  }

  void settle_targets(std::vector<Request>& requests) {
    Strings named;
    for (const auto& item : choices_.targets) {
      for (const auto& target : split(item, ", ")) named.push_back(target);
    }
    if (!named.empty()) named = default_targets({.targets = named});
    for (auto& request : requests) request.targets = targets_of(request, named);
    for (const auto& request : requests) {
      for (const auto& target : request.targets) add_unique(built_, target);
    }
    if (built_.empty()) throw Error(ErrorKind::usage, "no kernel is for " + join(named, " or "));
  }

  Strings targets_of(const Request& request, const Strings& named) const {
    if (request.sources.empty()) return named.empty() ? all_ : named;
    // For a file, --target says what to build. For a project's kernels, it selects among them.
    const bool is_file = request.name.empty() || choices_.is_linked;
    if (is_file && !named.empty()) return named;
    auto own = default_targets(request);
    if (!named.empty()) {
      std::erase_if(own, [&](const auto& target) { return !contains(named, target); });
      return own;
    }
    const auto devices = without_host(implied_);
    return is_file && own == Strings{"host"} && !devices.empty() ? devices : own;
  }

  void check_archs_are_used(std::vector<Warning>& warnings) const {
    const auto devices = without_host(built_);
    const bool one_has_none =
        std::ranges::any_of(devices, [&](const auto& target) { return !archs_.contains(target); });
    for (const auto& [target, archs] : archs_) {
      if (contains(built_, target) || devices.empty()) continue;
      const auto message = arch_option_ + " " + join(archs, ",") + " is for " + target +
                           ", and this build is for " + join(built_, " and ");
      if (one_has_none && target != "host")
        throw Error(ErrorKind::setting, message + "; name an arch of that, or add " +
                                            choices_.target_option + " " + target);
      warnings.push_back({"arch-unused", message});
    }
  }

  const Choices& choices_;
  const std::string arch_option_ = choices_.arch_option;
  Session& session_;
  Evidence* evidence_;
  const std::vector<Plugin>& plugins_;
  Strings all_, built_;
  Strings implied_;  // The targets that an arch or a plugin points to.
  Strings unread_;   // The archs that have no target yet.
  std::map<std::string, Strings> archs_;
  Settings settings_;
};

// The key covers everything that the router reads.
std::string routing_key(const Choices& choices, const std::vector<Request>& requests) {
  FieldWriter out;
  for (const auto* list :
       {&choices.targets, &choices.archs, &choices.plugins, &choices.emits, &choices.flags}) {
    for (const auto& item : *list) out.text('i', item);
    out.text('.', "");
  }
  out.number('l', choices.is_linked).text('a', choices.arch_option);
  for (const auto& request : requests) {
    out.number('r', request.name.empty());
    for (const auto& target : request.targets) out.text('t', target);
    for (const auto& source : request.sources) out.text('s', source.name.extension().native());
  }
  return out.take();
}

std::string ask_router(const Choices& choices, Session& session, Evidence* evidence,
                       std::vector<Request> requests) {
  std::vector<Warning> warnings;
  FieldWriter out;
  for (const auto& [name, value] : Router(choices, session, evidence).route(requests, warnings)) {
    out.text('n', name);
    for (const auto& item : value.items()) out.text(value.is_list() ? 'i' : 'v', item);
  }
  for (const auto& request : requests) out.text('r', join(request.targets, " "));
  for (const auto& [name, message] : warnings) out.text('w', name).text('m', message);
  return out.take();
}

}  // namespace

std::vector<Request> requests_for(const std::string& input, const std::vector<Request>& kernels) {
  std::vector<Request> found;
  Strings names;
  for (const auto& kernel : kernels) {
    add_unique(names, kernel.name);
    if (kernel.name == input) found.push_back(kernel);
  }
  if (!found.empty()) return found;
  // Unrecorded, since this runs before every build, fast or not.
  if (!names.empty() && input.find_first_of("./") == std::string::npos && !status_of(input)) {
    throw Error(ErrorKind::input,
                quote(input) + " is neither a file nor a kernel of hawk.toml; did you mean " +
                    quote(nearest(input, names)) + "?");
  }
  return {{.sources = {{input}}}};
}

Settings route(const Choices& choices, const Context& context, std::vector<Request>& requests,
               std::vector<Warning>& warnings, bool remember) {
  Session session(context);
  const auto ask = [&](Evidence& evidence) {
    return ask_router(choices, session, &evidence, requests);
  };
  const auto answer = remember ? fastpath::answer_once(session, routing_key(choices, requests), ask)
                               : ask_router(choices, session, nullptr, requests);
  Settings settings;
  std::string name;
  auto request = requests.begin();
  for (FieldReader field(answer); field.next();) {
    const std::string text(field.text());
    if (field.tag() == 'n' || field.tag() == 'w') name = text;
    if (field.tag() == 'v') settings[name] = text;
    if (field.tag() == 'i') {
      auto items = settings[name].items();
      items.push_back(text);
      settings[name] = items;
    }
    if (field.tag() == 'r') (request++)->targets = split(text, " ");
    if (field.tag() == 'm') warnings.push_back({name, text});
  }
  // If the store was repaired just now, the build will find nothing to warn of.
  for (auto& warning : session.diagnostics.warnings.all()) {
    if (warning.name == "cache-repaired") warnings.push_back(std::move(warning));
  }
  if (!warnings.empty()) drop_ignored(warnings, session.options, requests);
  std::erase_if(requests, [](const Request& each) { return each.targets.empty(); });
  return settings;
}

}  // namespace hawk
