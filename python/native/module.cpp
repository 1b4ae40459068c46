#include "plugin/loader.hpp"
#include "python/native/support.hpp"

NB_MODULE(_native, module) {
  using namespace hawk::python;
  // A module's kernels are still alive when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const hawk::Error&) {
      raise_in_python();
    }
  });
  module.def("version", [] { return to_python(hawk::version()); });
  module.def("home", [] { return nb::steal(PyUnicode_DecodeFSDefault(hawk::home().c_str())); });
  bind_settings(module);
  bind_builds(module);
  bind_calls(module);
  bind_tensorcore(module);
}
