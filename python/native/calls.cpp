// A call without keywords goes from the interpreter to the kernel with no Python code in between.
#include <algorithm>

#include "hawk/jit.hpp"
#include "modules/runtime/function.hpp"
#include "python/native/arguments.hpp"
#include "python/native/settings.hpp"

namespace hawk::python {
namespace {

// This is NumPy's threshold. For smaller arrays, reacquiring the GIL could take far longer than the
// kernel.
constexpr std::size_t least_items_without_gil = 500;

// The base of hawk.Function and hawk.Kernel.
struct Caller {
  std::variant<std::monostate, Function, Jit> callee;
};

// Whether the outer names that a kernel captured are still bound to the same objects.
bool guards_hold(nb::handle kernel) {
  static PyObject* const attribute = PyUnicode_InternFromString("_guards");
  const auto guards = nb::getattr(kernel, attribute);
  for (Py_ssize_t i = 0, count = PyTuple_Size(guards.ptr()); i < count; ++i) {
    PyObject* const guard = PyTuple_GetItem(guards.ptr(), i);
    const nb::handle holder = PyTuple_GetItem(guard, 0), name = PyTuple_GetItem(guard, 1);
    const auto now = PyDict_Check(holder.ptr())
                         ? nb::borrow(PyDict_GetItem(holder.ptr(), name.ptr()))
                         : nb::getattr(holder, name, nb::none());
    if ((now ? now.ptr() : Py_None) != PyTuple_GetItem(guard, 2)) return false;
  }
  return true;
}

Function function_for(nb::handle self, std::span<const Argument> arguments, void* stream) {
  const auto& callee = nb::inst_ptr<Caller>(self)->callee;
  if (const auto* function = std::get_if<Function>(&callee)) return *function;
  if (!std::holds_alternative<Jit>(callee) || !guards_hold(self)) self.attr("_prepare")();
  auto function = std::get<Jit>(callee).find(arguments);
  if (function) return std::move(*function);
  // Copy the Jit, since another thread may bind a new one while the GIL is released.
  const Jit jit = std::get<Jit>(callee);
  std::vector<Warning> warnings;
  const nb::object constraint = self.attr("_constraint");
  const TuneOptions tuning{.constraint = constraint_of(constraint), .stream = stream};
  run_unlocked([&](const BuildOptions& hooks) {
    function = jit.prepare(arguments, hooks, &warnings, tuning);
  });
  warn(warnings);
  return std::move(function).value();  // NOLINT(bugprone-unchecked-optional-access)
}

bool is_small(const Argument& argument) {
  const auto* array = std::get_if<Array>(&argument);
  if (!array) return !std::get<Bytes>(argument).is_typed;  // A plain function's int may be a size.
  return array->device.target == Device::host && array->shape.count() < least_items_without_gil;
}

void call(nb::handle self, nb::handle objects, const LaunchOptions& options) {
  const Arguments arguments(objects, options.stream);
  Function function = function_for(self, arguments.all(), arguments.stream());
  if (options.attributes.cooperative || options.attributes.pdl)
    function = function.with(options.attributes);
  Launch launch = options.launch;
  launch.stream = arguments.stream();
  if (std::ranges::all_of(arguments.all(), is_small)) return function.call(arguments.all(), launch);
  const nb::gil_scoped_release released;
  function.call(arguments.all(), launch);
}

PyObject* call_slot(PyObject* self, PyObject* objects, PyObject* keywords) noexcept try {
  if (!nb::inst_ready(self)) throw Error(ErrorKind::usage, "this kernel was never initialised");
  if (keywords && PyDict_Size(keywords) > 0) {
    nb::handle(self).attr("_call_with_keywords")(nb::handle(objects), nb::handle(keywords));
  } else {
    call(self, objects, {});
  }
  Py_RETURN_NONE;
} catch (...) {
  raise_in_python();
  return nullptr;
}

Device device_named(nb::handle pair) {
  return {runtime::target_named(text_of(pair[0])), nb::cast<int>(pair[1])};
}

void make_launch(LaunchOptions* self, nb::handle sizes, std::size_t shared_bytes, nb::handle stream,
                 nb::handle device, bool cooperative, bool pdl) {
  const auto size_at = [&](int first) {
    const auto length = [&](int axis) { return nb::cast<std::uint32_t>(sizes[first + axis]); };
    return Dim3{length(0), length(1), length(2)};
  };
  new (self) LaunchOptions{{size_at(0), size_at(3), size_at(6), shared_bytes}, {cooperative, pdl}};
  if (!stream.is_none()) self->stream = nb::cast<std::uintptr_t>(stream);
  if (!device.is_none()) self->launch.device = device_named(device);
}

// The Jit keeps the setting scopes from the kernel's definition, not those from its first call.
void make_jit(Jit* self, const Request& request, nb::handle scopes) {
  const auto around = surroundings();
  warn(around.warnings);
  frontend::with_scopes(scopes_of(scopes), [&] { new (self) Jit(around.context, request); });
}

}  // namespace

void bind_calls(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<LaunchOptions>(module, "Launch")
      .def("__init__", make_launch, any, any, any, any, any, any);
  nb::class_<Jit>(module, "Jit").def("__init__", make_jit);
  nb::class_<Function>(module, "Function")
      .def("name", [](const Function& self) { return to_python(std::string_view(self.name())); })
      .def("parameters", [](const Function& self) { return to_python(self.parameters()); })
      .def("native", [](const Function& self, nb::handle device) {
        const auto handles = self.native(device_named(device));
        return nb::make_tuple(reinterpret_cast<std::uintptr_t>(handles.module),
                              reinterpret_cast<std::uintptr_t>(handles.function));
      });
  nb::class_<Library>(module, "Library")
      .def("names", [](const Library& self) { return to_python(self.names()); })
      .def("variables", [](const Library& self) { return to_python(self.variables()); })
      .def("variable",
           [](const Library& self, nb::handle name, nb::handle device, nb::handle artifact) {
             const Array memory =
                 self.variable(text_of(name), device_named(device), text_of(artifact));
             return nb::make_tuple(reinterpret_cast<std::uintptr_t>(memory.data), memory.bytes());
           })
      .def("function", [](const Library& self, nb::handle name, nb::handle artifact) {
        return self.function(text_of(name), text_of(artifact));
      });

  static const PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(call_slot)},
                                      {0, nullptr}};
  nb::class_<Caller>(module, "Caller", nb::type_slots(slots))
      .def(nb::init<>())
      .def("_call", call)
      .def("_guards_hold", guards_hold)
      .def("_bind_function", [](Caller& self, const Function& function) { self.callee = function; })
      .def("_bind_jit", [](Caller& self, const Jit& jit) { self.callee = jit; })
      .def("_unbind", [](Caller& self) { self.callee = {}; });
}

}  // namespace hawk::python
