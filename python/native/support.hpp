// What the bindings share: text, errors, the context, and work without the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk::python {

namespace nb = nanobind;

/// From str or bytes. A file's name that is not UTF-8 survives.
std::string text_of(nb::handle text);
/// From one of those, or from several.
Strings texts_of(nb::handle texts);
Settings settings_of(nb::handle values);

nb::object to_python(std::string_view text);
nb::object to_python(const Strings& texts);
nb::object to_python(const Value& value);
nb::object to_python(const std::map<std::string, std::string>& texts);
/// The exception, not yet raised.
nb::object to_python(const Error& error);
/// Makes the exception in flight Python's. For a catch block.
void raise_in_python() noexcept;
void warn(const std::vector<Warning>& warnings);

/// A context with the hawk.toml that the working directory leads to.
struct Surroundings {
  ContextOptions options;
  Context context;
  std::vector<Warning> warnings;  ///< Of the search for that file.
};
Surroundings surroundings();

/// Runs `work` without the GIL, with hooks that obey Ctrl-C and print to sys.stderr. What a signal
/// handler raises is raised here.
void run_unlocked(const std::function<void(const BuildOptions&)>& work);

void bind_settings(nb::module_& module);
void bind_builds(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_tensorcore(nb::module_& module);

}  // namespace hawk::python
