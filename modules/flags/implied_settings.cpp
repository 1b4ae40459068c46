#include "modules/flags/implied_settings.hpp"

#include <algorithm>

#include "util/first_failure.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"

namespace hawk::flags {
namespace {

class FlagService : public hawk_flags {
 public:
  FlagService(const RequestContext& context, const Plugin& plugin)
      : hawk_flags{}, context_(context), plugin_(plugin), words_(c_strings(given_.items)) {
    size = sizeof(hawk_flags);
    words = words_.data();
    read_file = [](hawk_flags* flags, const char* path) {
      return serve(flags, Text{}, [&](FlagService& self) { return self.lend(self.text_of(path)); });
    };
    imply = [](hawk_flags* flags, const char* setting, const char* value) {
      return serve(flags, 0, [&](FlagService& self) { return self.take(setting, value) ? 1 : 0; });
    };
    movable_path = [](hawk_flags* flags, const char* folder) {
      return serve(flags, folder,
                   [&](FlagService& self) { return self.lend(self.link_to(folder)); });
    };
    keep = [](hawk_flags* flags, const char* word) {
      serve(flags, 0, [&](FlagService& self) {
        self.kept_.emplace_back(word);
        return 0;
      });
    };
  }

  ResolvedRequest run() {
    Operation operation(context_, plugin_);
    try {
      operation.call.invoke(plugin_.api.read_flags, this);
    } catch (const Error&) {
      if (!failure_) throw;
    }
    if (failure_) throw Error(*failure_);
    request_.settings.all.at(given_.spec->name).items = kept_;
    return request_;
  }

 private:
  using Text = const char*;

  template <class Answer, class Service>
  static Answer serve(hawk_flags* flags, Answer on_failure, const Service& service) noexcept {
    auto& self = *static_cast<FlagService*>(flags);
    return keeping_first_failure(self.failure_, on_failure, [&] { return service(self); });
  }

  Text lend(std::string text) { return lent_.emplace_back(std::move(text)).c_str(); }

  std::string text_of(const std::string& path) {
    // Such a file is data, whose stamp does not show every change.
    context_.system.mark_uncacheable();
    const auto& file = request_.flag_files.emplace_back(absolute_path(path, request_.project_dir));
    const auto text = context_.system.read(file, limits::setting_bytes, "the file of flags");
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
  }

  std::string link_to(const std::string& given) {
    const auto folder = absolute_path(given, request_.project_dir);
    for (const auto& [name, known] : request_.flag_dirs) {
      if (known == folder) return staged(name);
    }
    const auto name = "flag" + std::to_string(request_.flag_dirs.size());
    request_.flag_dirs[name] = folder;
    return staged(name);
  }

  bool take(const std::string& name, const std::string& value) {
    const auto found = request_.settings.all.find(name);
    if (found == request_.settings.all.end()) return false;
    Resolved& setting = found->second;
    const auto type = setting.spec->type;
    Strings items;
    try {
      items = parse_value(*setting.spec, Strings{value}, request_.project_dir);
    } catch (const Error&) {
      return overrides(setting, value);
    }
    if (items.empty()) return false;
    if (type == SettingType::defines)
      return items.front() == value && add_define(setting.items, value);
    if (setting.spec->adds_up()) {
      add_unique(setting.items, items.front());
      return true;
    }
    const Resolved before =
        std::exchange(setting, {setting.spec, items, given_.from,
                                "by " + context_.settings().describe(given_.spec->name)});
    const bool was_unset = before.from == Origin::built_in || before.from == Origin::probe;
    if (was_unset || agree(before, setting)) return true;
    setting = before;
    if (name == "precompiled_headers") return true;
    if (name == "opt_level" || name == "std") return overrides(setting, value);
    throw Error(ErrorKind::setting,
                format_text("{} is {}, but {} means {}; give only one of them",
                            context_.settings().describe(name), join(before.items, ","),
                            context_.settings().describe(given_.spec->name), value));
  }

  // The flag stays, and wins because it comes last on the command line.
  bool overrides(const Resolved& setting, const std::string& value) const {
    if (setting.spec->name == "opt_level" && setting.from != Origin::built_in) {
      context_.warn({"opt-level-ignored",
                     format_text("'-{}' in {} overrides opt_level", value, given_.spec->name)});
    }
    return false;
  }

  // A macro that has another value already stays a flag, and so is defined again as it would be.
  static bool add_define(Strings& defines, const std::string& define) {
    const auto place = std::ranges::lower_bound(defines, define_name(define), {}, define_name);
    if (place != defines.end() && define_name(*place) == define_name(define))
      return *place == define;
    defines.insert(place, define);
    return true;
  }

  bool agree(const Resolved& before, const Resolved& now) const {
    if (before.spec->type == SettingType::program) {
      const auto& system = context_.system;
      return system.find_program(before.items.at(0)) == system.find_program(now.items.at(0));
    }
    if (before.spec->type != SettingType::archs) return before.items == now.items;
    return devices_in(context_) == devices_in(context_.with(request_));
  }

  // Machine code and intermediate code for one device differ only in what comes before the '_'.
  std::set<std::string> devices_in(const RequestContext& context) const {
    std::set<std::string> devices;
    for (const auto& arch : choose_archs(context, plugin_).items) {
      const auto device = arch.substr(arch.find('_') + 1);
      // A flag for a variant of a device, such as 90a, also brings intermediate code for 90.
      const auto is_variant = [&](const std::string& other) {
        return !std::isdigit(other.back()) && other.substr(0, other.size() - 1) == device;
      };
      if (std::ranges::none_of(devices, is_variant)) devices.insert(device);
    }
    return devices;
  }

  const RequestContext& context_;
  const Plugin& plugin_;
  const Resolved& given_ = context_.settings().at(plugin_.name + ".flags");
  const std::vector<const char*> words_;
  ResolvedRequest request_ = context_.request;
  Strings kept_;
  std::deque<std::string> lent_;
  std::optional<Error> failure_;
};

}  // namespace

ResolvedRequest with_implied_settings(const RequestContext& context, const Plugin& plugin) {
  return FlagService(context, plugin).run();
}

}  // namespace hawk::flags
