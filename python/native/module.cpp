#include "modules/frontend/frontend.hpp"
#include "python/native/support.hpp"

NB_MODULE(_native, module) {
  using namespace hawk::python;
  // Kernels in a module's globals are still alive when the interpreter exits, and are not leaks.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const hawk::Error&) {
      raise_in_python();
    }
  });
  module.def("version", [] { return to_python(hawk::version()); });
  module.def("home",
             [] { return nb::steal(PyUnicode_DecodeFSDefault(hawk::frontend::home().c_str())); });
  bind_settings(module);
  bind_builds(module);
  bind_cache(module);
  bind_inspection(module);
  bind_calls(module);
  bind_tensorcore(module);
}
