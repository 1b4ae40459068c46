#include "python/native/arguments.hpp"

#include <nanobind/ndarray.h>

namespace hawk::python {
namespace {

// What DLPack's capsules point to.
struct ManagedTensor {
  nb::dlpack::dltensor tensor;
};
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1, copied = 2;
  std::uint32_t major, minor;
  void *manager, *deleter;
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};

[[noreturn]] void refuse_argument(const std::string& why) {
  throw Error(ErrorKind::usage, why);
}

template <class T>
Bytes untyped(T number) {
  return {{reinterpret_cast<const char*>(&number), sizeof number}, DType::of<T>().kind, false};
}

Bytes from_int(PyObject* object) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return untyped(number);
  const std::uint64_t large = PyLong_AsUnsignedLongLong(object);
  if (!PyErr_Occurred()) return untyped(large);
  PyErr_Clear();
  refuse_argument("an int must fit 64 bits");
}

bool is_sequence(nb::handle object) {
  return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}

// Converts a sequence of numbers to a vector, or a sequence of rows to a matrix.
Bytes from_sequence(nb::handle sequence) {
  Bytes numbers{"", DType::floating, false, {nb::len(sequence)}};
  const auto add = [&](nb::handle item) {
    const double number = PyFloat_AsDouble(item.ptr());
    if (PyErr_Occurred()) throw nb::python_error();
    numbers.bytes += untyped(number).bytes;
  };
  if (nb::len(sequence) == 0 || !is_sequence(sequence[0])) {
    for (const nb::handle item : sequence) add(item);
    return numbers;
  }
  numbers.shape.push_back(nb::len(nb::object(sequence[0])));
  for (const nb::handle row : sequence) {
    if (nb::len(row) != numbers.shape.lengths().back())
      refuse_argument("its rows differ in length");
    for (const nb::handle item : row) add(item);
  }
  return numbers;
}

// Decodes the struct module's format letters. Big-endian numbers get the kind `other`.
DType dtype_of(const Py_buffer& buffer) {
  std::string_view format = buffer.format ? buffer.format : "B";
  if (format.size() > 1 && (format[0] == '@' || format[0] == '=' || format[0] == '<'))
    format.remove_prefix(1);
  const auto is_among = [&](std::string_view letters) {
    return format.size() == 1 && letters.find(format[0]) != letters.npos;
  };
  DType::Kind kind = DType::other;
  if (is_among("gdfe")) {
    kind = DType::floating;
  } else if (is_among("bhilqnc")) {
    kind = DType::integer;
  } else if (is_among("BHILQN")) {
    kind = DType::unsigned_integer;
  } else if (is_among("PzZ") || format.starts_with('&')) {
    kind = DType::pointer;
  } else if (is_among("?")) {
    kind = DType::boolean;
  } else if (format.size() == 2 && format[0] == 'Z') {
    kind = DType::complex;
  } else if (is_among("O")) {
    refuse_argument("an array of Python objects holds no numbers");
  }
  return {kind, static_cast<std::uint32_t>(buffer.itemsize)};
}

DType dtype_of(const nb::dlpack::dtype& dtype) {
  using Code = nb::dlpack::dtype_code;
  // The variants of an 8-bit type differ only in their bias and their special values.
  constexpr std::pair<Code, DType::Kind> kinds[] = {{Code::Float, DType::floating},
                                                    {Code::Bfloat, DType::bfloat},
                                                    {Code::Int, DType::integer},
                                                    {Code::UInt, DType::unsigned_integer},
                                                    {Code::Bool, DType::boolean},
                                                    {Code::Complex, DType::complex},
                                                    {Code::Float8_E4M3, DType::float8_e4m3},
                                                    {Code::Float8_E4M3FN, DType::float8_e4m3},
                                                    {Code::Float8_E4M3FNUZ, DType::float8_e4m3},
                                                    {Code::Float8_E5M2, DType::float8_e5m2},
                                                    {Code::Float8_E5M2FNUZ, DType::float8_e5m2}};
  DType known{DType::other, ((dtype.bits * dtype.lanes) + 7U) / 8};
  for (const auto& [code, kind] : kinds) {
    if (dtype.code == static_cast<std::uint8_t>(code) && dtype.lanes == 1 && dtype.bits % 8 == 0)
      known.kind = kind;
  }
  return known;
}

Device device_of(const nb::dlpack::device& device) {
  namespace type = nb::device;
  switch (device.device_type) {
    case type::cpu::value:
    case type::cuda_host::value:
    case type::rocm_host::value:
      return {};
    case type::cuda::value:
    case type::cuda_managed::value:
      return {Device::cuda, device.device_id};
    case type::rocm::value:
      return {Device::hip, device.device_id};
    default:
      refuse_argument("it is on a device of DLPack's type " + std::to_string(device.device_type) +
                      ", for which hawk cannot build");
  }
}

Argument array_of(const nb::dlpack::dltensor& tensor, bool is_read_only) {
  Array array{tensor.data ? static_cast<char*>(tensor.data) + tensor.byte_offset : nullptr,
              dtype_of(tensor.dtype),
              {},
              device_of(tensor.device),
              is_read_only};
  for (int i = 0; i < tensor.ndim; ++i) array.shape.push_back(tensor.shape[i]);
  std::int64_t dense = 1;
  for (int i = tensor.ndim; tensor.strides && array.shape.count() > 0 && i-- > 0;
       dense *= tensor.shape[i]) {
    array.is_contiguous &= tensor.shape[i] == 1 || tensor.strides[i] == dense;
  }
  if (array.is_contiguous) return array;
  StridedArray strided{array};
  std::copy_n(tensor.strides, tensor.ndim, strided.strides.begin());
  return strided;
}

// NumPy gives no buffer with a format for the types of ml_dtypes, but gives one without. Returns
// nullopt, and leaves Python's error set, for any other object.
std::optional<DType::Kind> kind_without_format(nb::handle object) {
  const nb::error_scope keeps_the_error;
  const auto dtype = nb::getattr(object, "dtype", nb::none());
  const auto name = text_of(nb::str(dtype));
  if (name == "bfloat16") return DType::bfloat;
  if (name.starts_with("float8_e4m3")) return DType::float8_e4m3;
  if (name.starts_with("float8_e5m2")) return DType::float8_e5m2;
  return name.starts_with("float8_") ? std::optional(DType::other) : std::nullopt;
}

DType get_buffer(nb::handle object, Py_buffer& buffer) {
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_RECORDS_RO) == 0) return dtype_of(buffer);
  const auto kind = kind_without_format(object);
  if (!kind) throw nb::python_error();
  PyErr_Clear();
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  return {*kind, static_cast<std::uint32_t>(buffer.itemsize)};
}

bool is_numpys_array_type(nb::handle type) {
  const nb::handle numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  return numpy && type.is(nb::getattr(numpy, "ndarray", nb::none()));
}

Argument by_buffer(nb::handle object, Py_buffer& buffer, bool is_array) {
  const DType dtype = get_buffer(object, buffer);
  // A NumPy or ctypes scalar, or a struct, is passed by value.
  if (!is_array && (buffer.ndim == 0 || PyBytes_Check(object.ptr()))) {
    return Bytes{{static_cast<const char*>(buffer.buf), static_cast<std::size_t>(buffer.len)},
                 buffer.ndim == 0 ? dtype.kind : DType::other};
  }
  // A scalar of ml_dtypes offers itself as an array of bytes.
  if (const auto kind = is_array ? std::nullopt : kind_without_format(object)) {
    return Bytes{{static_cast<const char*>(buffer.buf), static_cast<std::size_t>(buffer.len)},
                 *kind};
  }
  Array array{
      buffer.buf, dtype, {}, {}, buffer.readonly != 0, PyBuffer_IsContiguous(&buffer, 'C') != 0};
  for (int i = 0; i < buffer.ndim; ++i) array.shape.push_back(buffer.shape[i]);
  if (array.is_contiguous) return array;
  StridedArray strided{array};
  for (int i = 0; i < buffer.ndim; ++i) {
    if (buffer.shape[i] > 1 && buffer.strides[i] % buffer.itemsize != 0) {
      refuse_argument("it is not aligned to the size of its items; pass a copy");
    }
    strided.strides.at(i) = buffer.strides[i] / buffer.itemsize;
  }
  return strided;
}

}  // namespace

Arguments::Arguments(nb::handle tuple, std::optional<std::uintptr_t> stream) : stream_(stream) {
  const auto count = nb::borrow<nb::tuple>(tuple).size();
  holders_ = std::make_unique<Holder[]>(count);
  all_.reserve(count);
  const auto which = [&] {
    return "argument " + std::to_string(all_.size() + 1) + " cannot be passed: ";
  };
  try {
    for (std::size_t i = 0; i < count; ++i)
      all_.push_back(convert(PyTuple_GetItem(tuple.ptr(), i), holders_[i]));
  } catch (const Error& error) {
    refuse_argument(which() + error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    refuse_argument(which() + text_of(nb::str(error.value())));
  }
}

Argument Arguments::convert(nb::handle object, Holder& holder) {
  PyObject* const raw = object.ptr();
  // hawk does not import NumPy, so its array type is remembered when it is first seen.
  static nb::handle numpy_array;
  if (object.type().is(numpy_array)) return by_buffer(object, holder.buffer, true);
  if (PyFloat_CheckExact(raw)) return untyped(PyFloat_AsDouble(raw));
  if (PyLong_Check(raw)) return from_int(raw);
  if (object.is_none()) return nullptr;
  if (is_sequence(object)) return from_sequence(object);
  if (nb::isinstance<Samples>(object)) return nb::cast<const Samples&>(object);
  if (!numpy_array && is_numpys_array_type(object.type())) {
    numpy_array = object.type().inc_ref();
    return by_buffer(object, holder.buffer, true);
  }
  const bool is_array = nb::hasattr(object, "__dlpack__");
  if (const auto array = is_array ? by_dlpack(object, holder) : std::nullopt) return *array;
  if (PyObject_CheckBuffer(raw)) return by_buffer(object, holder.buffer, is_array);
  if (PyFloat_Check(raw)) return untyped(PyFloat_AsDouble(raw));
  refuse_argument("a " + text_of(nb::inst_name(object)) +
                  " is no number, and has neither DLPack nor the buffer protocol");
}

// The capsule is not consumed, so it frees the tensor itself.
std::optional<Argument> Arguments::by_dlpack(nb::handle object, Holder& holder) {
  static const auto exporter =
      nb::object(nb::module_::import_("hawk._arrays").attr("export")).release();
  const nb::object answer = exporter(object, stream_ ? nb::object(nb::int_(*stream_)) : nb::none());
  if (!answer[1].is_none()) stream_ = nb::cast<std::uintptr_t>(answer[1]);
  holder.capsule = answer[0];
  PyObject* const capsule = holder.capsule.ptr();
  if (holder.capsule.is_none()) return std::nullopt;
  const bool is_immutable = nb::cast<bool>(answer[2]);
  if (PyCapsule_IsValid(capsule, "dltensor")) {
    return array_of(
        static_cast<const ManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"))->tensor,
        is_immutable);
  }
  const auto* versioned =
      static_cast<const VersionedTensor*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
  if (!versioned) throw nb::python_error();
  if (versioned->major != 1)
    refuse_argument("its DLPack is of version " + std::to_string(versioned->major));
  // A copy counts as read-only, because writes to it would be lost.
  return array_of(
      versioned->tensor,
      is_immutable || versioned->flags & (VersionedTensor::read_only | VersionedTensor::copied));
}

std::function<bool(const Config&)> constraint_of(nb::handle function) {
  if (function.is_none()) return {};
  return [function](const Config& config) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<bool>(function(to_python(config)));
  };
}

}  // namespace hawk::python
