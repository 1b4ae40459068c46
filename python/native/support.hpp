// What the bindings share: text, errors, the context, and work without the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk::python {

namespace nb = nanobind;

/// Converts a str or bytes. A file name that is not UTF-8 keeps its original bytes.
std::string text_of(nb::handle text);
/// Converts one str or bytes, or an iterable of them.
Strings texts_of(nb::handle texts);
Settings settings_of(nb::handle values);
/// A file's name, with its bytes unless `text` is None.
Source source_of(nb::handle name, nb::handle text);

nb::object to_python(std::string_view text);
nb::object to_python(const Strings& texts);
nb::object to_python(const Value& value);
nb::object to_python(const std::map<std::string, std::string>& texts);
/// Makes the Python exception for an error, without raising it.
nb::object to_python(const Error& error);
/// Sets Python's error from the current C++ exception. Call it only in a catch block.
void raise_in_python() noexcept;
void warn(const std::vector<Warning>& warnings);

/// A context that uses the hawk.toml found from the working directory.
struct Surroundings {
  ContextOptions options;
  Context context;
  std::vector<Warning> warnings;  ///< The warnings from the search for hawk.toml.
};
Surroundings surroundings();

/// Runs `work` without the GIL, with hooks that obey Ctrl-C and print to sys.stderr. An exception
/// from a Python signal handler is rethrown here.
void run_unlocked(const std::function<void(const BuildOptions&)>& work);

void bind_settings(nb::module_& module);
void bind_builds(nb::module_& module);
void bind_cache(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_tensorcore(nb::module_& module);

}  // namespace hawk::python
