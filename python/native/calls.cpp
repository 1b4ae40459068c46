// A call without keywords, defaults or returned results goes from the interpreter to the kernel
// with no Python code in between.
#include <algorithm>

#include "hawk/jit.hpp"
#include "modules/runtime/function.hpp"
#include "modules/runtime/layout.hpp"
#include "python/native/arguments.hpp"
#include "python/native/forms.hpp"
#include "python/native/settings.hpp"

namespace hawk::python {
namespace {

// This is NumPy's threshold. For smaller arrays, reacquiring the GIL could take far longer than the
// kernel.
constexpr std::size_t least_items_without_gil = 500;

// The base of hawk.Function and hawk.Kernel.
struct Caller {
  std::optional<Function> function;

  // The rest is for a hawk.Kernel, which has a translation for each form of its arrays.
  ItemRanks item_ranks;
  bool returns = false;
  std::map<std::string, Jit> by_forms;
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

nb::bytes to_bytes(const std::string& key) {
  return nb::bytes(key.data(), key.size());
}

Function function_for(nb::handle self, const std::string& key, std::span<const Argument> arguments,
                      void* stream) {
  auto& by_forms = nb::inst_ptr<Caller>(self)->by_forms;
  auto known = by_forms.find(key);
  if (known == by_forms.end()) {
    auto made = nb::cast<Jit>(self.attr("_prepare")(to_bytes(key)));
    known = by_forms.insert_or_assign(key, std::move(made)).first;
  }
  auto function = known->second.find(arguments);
  if (function) return std::move(*function);
  // Copy the Jit, since another thread may drop it while the GIL is released.
  const Jit jit = known->second;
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
  const Array* array = runtime::array_in(argument);
  if (!array) return !std::get<Bytes>(argument).is_typed;  // A plain function's int may be a size.
  return array->device.target == Device::host && array->shape.count() < least_items_without_gil;
}

void launch(Function function, const Arguments& arguments, const LaunchOptions& options) {
  if (options.attributes.cooperative || options.attributes.pdl)
    function = function.with(options.attributes);
  Launch how = options.launch;
  how.stream = arguments.stream();
  if (std::ranges::all_of(arguments.all(), is_small)) return function.call(arguments.all(), how);
  const nb::gil_scoped_release released;
  function.call(arguments.all(), how);
}

// The objects include the arrays for a kernel's returned results.
void call(nb::handle self, nb::handle objects, const LaunchOptions& options) {
  const Arguments arguments(objects, options.stream);
  const Caller& caller = *nb::inst_ptr<Caller>(self);
  if (caller.function) return launch(*caller.function, arguments, options);
  if (!guards_hold(self)) self.attr("_forget")();
  const auto key = forms_of(arguments.all(), caller.item_ranks).key;
  auto function = function_for(self, key, arguments.all(), arguments.stream());
  try {
    launch(std::move(function), arguments, options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::runtime) throw;
    throw Error(error.kind(), text_of(self.attr("_locate")(
                                  to_bytes(key), to_python(std::string_view(error.what())))));
  }
}

nb::tuple describe(const Caller& caller, nb::handle objects, const LaunchOptions& options) {
  const Arguments arguments(objects, options.stream);
  const auto forms = forms_of(arguments.all(), caller.item_ranks);
  nb::list shape;
  for (const auto length : forms.samples.lengths()) shape.append(length);
  return nb::make_tuple(to_bytes(forms.key), shape);
}

void declare(Caller& caller, nb::handle item_ranks, bool returns) {
  for (const nb::handle rank : item_ranks) caller.item_ranks.push_back(nb::cast<int>(rank));
  caller.returns = returns;
}

PyObject* call_slot(PyObject* self, PyObject* objects, PyObject* keywords) noexcept try {
  if (!nb::inst_ready(self)) throw Error(ErrorKind::usage, "this kernel was never initialised");
  const Caller& caller = *nb::inst_ptr<Caller>(self);
  if ((keywords && PyDict_Size(keywords) > 0) || caller.returns ||
      (!caller.function && nb::borrow<nb::tuple>(objects).size() != caller.item_ranks.size())) {
    const auto named = keywords ? nb::borrow<nb::dict>(keywords) : nb::dict();
    return nb::handle(self).attr("_call_with_keywords")(nb::handle(objects), named).release().ptr();
  }
  call(self, objects, {});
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
  nb::class_<Samples>(module, "Samples").def("__init__", [](Samples* self, nb::handle lengths) {
    Shape shape;
    for (const nb::handle length : lengths) shape.push_back(nb::cast<std::size_t>(length));
    new (self) Samples{shape};
  });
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
      .def("_declare", declare)
      .def("_describe", describe)
      .def("_bind_function",
           [](Caller& self, const Function& function) { self.function = function; })
      .def("_unbind", [](Caller& self) { self.by_forms.clear(); });
}

}  // namespace hawk::python
