#include "python/native/support.hpp"

#include <atomic>
#include <thread>

#include "hawk/config.hpp"
#include "modules/frontend/frontend.hpp"
#include "util/files.hpp"

namespace hawk::python {
namespace {

nb::object checked(PyObject* made) {
  if (!made) throw nb::python_error();
  return nb::steal(made);
}

nb::object in_exc(const char* name) {
  return nb::module_::import_("hawk.exc").attr(name);
}

bool is_text(nb::handle value) {
  return nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value);
}

}  // namespace

std::string text_of(nb::handle text) {
  if (!is_text(text)) {
    throw Error(ErrorKind::usage, std::string(nb::repr(text).c_str()) + " is not text");
  }
  const auto bytes = nb::borrow<nb::bytes>(
      nb::isinstance<nb::bytes>(text)
          ? nb::borrow(text)
          : checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

Strings texts_of(nb::handle texts) {
  if (is_text(texts)) return {text_of(texts)};
  Strings all;
  for (const nb::handle each : texts) all.push_back(text_of(each));
  return all;
}

Source source_of(nb::handle name, nb::handle text) {
  return {text_of(name), text.is_none() ? std::nullopt : std::optional(text_of(text))};
}

Settings settings_of(nb::handle values) {
  Settings settings;
  for (const auto [name, value] : nb::borrow<nb::dict>(values)) {
    settings[text_of(name)] = is_text(value) ? Value(text_of(value)) : Value(texts_of(value));
  }
  return settings;
}

nb::object to_python(std::string_view text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

nb::object to_python(const Strings& texts) {
  nb::list list;
  for (const std::string_view text : texts) list.append(to_python(text));
  return list;
}

nb::object to_python(const Value& value) {
  return value.is_list() ? to_python(value.items()) : to_python(std::string_view(value.text()));
}

nb::object to_python(const std::map<std::string, std::string>& texts) {
  nb::dict dict;
  for (const auto& [name, text] : texts) dict[name.c_str()] = to_python(std::string_view(text));
  return dict;
}

nb::object to_python(const Error& error) {
  return in_exc("_error")(to_python(to_string(error.kind())),
                          to_python(std::string_view(error.what())),
                          to_python(std::string_view(error.log())));
}

void raise_in_python() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    const auto exception = to_python(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
} catch (nb::python_error& error) {
  error.restore();
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_RuntimeError, error.what());
}

void warn(const std::vector<Warning>& warnings) {
  nb::list raised;
  for (const auto& [name, message] : warnings) {
    raised.append(nb::make_tuple(name.c_str(), to_python(std::string_view(message))));
  }
  if (!warnings.empty()) in_exc("_warn")(raised);
}

// One context is reused while hawk.toml is unchanged, so that it keeps its plugins and recent hits.
// The GIL protects it.
Surroundings surroundings() {
  struct Kept {
    std::optional<std::filesystem::path> file;
    std::optional<Stamp> stamp;
    ContextOptions options;
    Context context;
  };
  static auto& kept = *new Kept;
  std::vector<Warning> warnings;
  const auto file = config::find(".", warnings);
  const auto status = file ? status_of(*file) : std::nullopt;
  const auto stamp = status ? std::optional(Stamp::of(*status)) : std::nullopt;
  if (file != kept.file || stamp != kept.stamp || (file && !stamp)) {
    const bool is_settled = stamp && stamp->is_settled();
    const ContextOptions options{.project =
                                     file ? std::optional(config::read(*file)) : std::nullopt};
    kept = {file, is_settled ? stamp : std::nullopt, options, Context(options)};
  }
  frontend::drop_ignored(warnings, kept.options);
  return {kept.options, kept.context, std::move(warnings)};
}

void run_unlocked(const std::function<void(const BuildOptions&)>& work) {
  const auto caller = std::this_thread::get_id();
  std::optional<nb::python_error> raised;
  std::atomic<bool> is_stopped = false;
  const auto with_gil = [&](const auto& action) {
    if (is_stopped || std::this_thread::get_id() != caller) return;
    const nb::gil_scoped_acquire gil;
    try {
      action();
    } catch (nb::python_error& error) {
      raised.emplace(std::move(error));
      is_stopped = true;
    }
  };
  BuildOptions hooks;
  hooks.cancelled = [&] {
    with_gil([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    return is_stopped.load();
  };
  hooks.print = [&](std::string_view text) {
    with_gil([&] {
      const nb::object stream = nb::module_::import_("sys").attr("stderr");
      if (!stream.is_none()) stream.attr("write")(to_python(text));
    });
  };
  try {
    const nb::gil_scoped_release released;
    work(hooks);
  } catch (const Error&) {
    if (!raised) throw;
  }
  if (raised) throw nb::python_error(std::move(*raised));
}

}  // namespace hawk::python
