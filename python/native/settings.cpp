#include "python/native/settings.hpp"

#include "hawk/tune.hpp"
#include "modules/frontend/routing.hpp"

namespace hawk::python {
namespace {

struct Scope {
  std::shared_ptr<const Settings> settings;
};

nb::list list_settings(nb::handle values) {
  const auto list = surroundings().context.settings({.settings = settings_of(values)}, false);
  nb::list rows;
  for (const auto& [name, setting] : list.settings) {
    rows.append(nb::make_tuple(name.c_str(), setting.type.c_str(), to_python(setting.value)));
  }
  return rows;
}

// Assigns each arch to its target's setting. Kernels and scopes need this, because their targets
// are not yet known.
nb::dict route_archs(nb::handle archs) {
  Choices choices{.arch_option = "device_arch"};
  for (const auto& item : texts_of(archs)) {
    const auto each =
        lower(trim(item)) == "native" ? Strings{"cuda=native", "hip=native"} : Strings{item};
    choices.archs.insert(choices.archs.end(), each.begin(), each.end());
  }
  std::vector<Request> requests(1);
  std::vector<Warning> warnings;
  nb::dict values;
  for (const auto& [name, value] :
       route(choices, surroundings().context, requests, warnings, false)) {
    if (name.ends_with(".arch")) values[replace_all(name, ".", "_").c_str()] = to_python(value);
  }
  return values;
}

}  // namespace

frontend::Scopes scopes_of(nb::handle scopes) {
  frontend::Scopes all;
  for (const nb::handle each : scopes) all.push_back(nb::cast<const Scope&>(each).settings);
  return all;
}

void bind_settings(nb::module_& module) {
  nb::class_<Scope>(module, "Scope")
      .def("__init__",
           [](Scope* self, nb::handle values) {
             new (self) Scope{std::make_shared<const Settings>(settings_of(values))};
           })
      .def("values",
           [](const Scope& self) {
             nb::dict values;
             for (const auto& [name, value] : *self.settings)
               values[name.c_str()] = to_python(value);
             return values;
           })
      .def("__eq__", [](const Scope& a, const Scope& b) { return a.settings == b.settings; });
  module.def("thread_scopes", [] {
    nb::list scopes;
    for (const auto& each : frontend::thread_scopes()) scopes.append(Scope{each});
    return scopes;
  });
  module.def("set_thread_scopes",
             [](nb::handle scopes) { frontend::thread_scopes() = scopes_of(scopes); });
  module.def("settings", list_settings);
  module.def("setting_types", [] { return to_python(frontend::setting_types()); });
  module.def("route_archs", route_archs);
  module.def("check_autotuning_disabled", [](nb::handle values) {
    check_autotuning_disabled(surroundings().context, {.settings = settings_of(values)});
  });
  module.def("opt_level", [](nb::handle level) {
    return to_python(std::string_view(surroundings().context.opt_level(text_of(level))));
  });
  module.def("arch", [](nb::handle target, nb::handle archs) {
    Strings found;
    run_unlocked([&found, context = surroundings().context, name = text_of(target),
                  text = text_of(archs)](const auto&) { found = context.arch(name, text); });
    return to_python(found);
  });
}

}  // namespace hawk::python
