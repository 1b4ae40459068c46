// An array passes between Python and C++ as a pair: its format's name, and a NumPy array of
// unsigned words.
#include "hawk/tensorcore.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "python/native/support.hpp"

namespace hawk::python {
namespace {

namespace tc = tensorcore;

// Constructs the hawk.tensorcore class called `name` from its fields, in order.
nb::object make_record(const char* name, const auto&... fields) {
  return nb::module_::import_("hawk.tensorcore._records").attr(name)(fields...);
}

nb::tuple tuple_of(const auto& items) {
  return nb::tuple(nb::cast(items));
}

tc::Tensor tensor_of(nb::handle pair) {
  const auto words = std::make_shared<nb::ndarray<nb::ro>>(nb::cast<nb::ndarray<nb::ro>>(pair[1]));
  tc::Tensor tensor{tc::parse_format(text_of(pair[0])), words->data(), {}, {}, words};
  for (std::size_t axis = 0; axis < words->ndim(); ++axis) {
    tensor.shape.push_back(words->shape(axis));
    tensor.strides.push_back(words->stride(axis) * static_cast<std::ptrdiff_t>(words->itemsize()));
  }
  return tensor;
}

std::optional<tc::Tensor> optional_tensor(nb::handle pair) {
  return pair.is_none() ? std::nullopt : std::optional(tensor_of(pair));
}

// The tensor must be in C order, as those that the library makes are.
nb::object pair_of(const tc::Tensor& tensor) {
  const nb::capsule owner(new tc::Tensor(tensor),
                          [](void* kept) noexcept { delete static_cast<tc::Tensor*>(kept); });
  auto type = nb::dtype<std::uint8_t>();
  type.bits *= tc::size_of(tensor.format);
  const nb::ndarray<nb::numpy> words(const_cast<void*>(tensor.data), tensor.shape.size(),
                                     tensor.shape.data(), owner, nullptr, type);
  return nb::make_tuple(to_python(to_string(tensor.format)), words);
}

template <class Enum>
Enum choice_of(nb::handle name, Enum last) {
  Strings known;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (known.emplace_back(to_string(static_cast<Enum>(i))) == text_of(name))
      return static_cast<Enum>(i);
  }
  throw Error(ErrorKind::usage, quote(text_of(name)) + " is not one of " + join(known, ", "));
}

tc::Mode mode_of(nb::handle mode) {
  const auto number = [&](const char* name) { return nb::cast<int>(mode.attr(name)); };
  return {{tc::parse_format(text_of(mode.attr("input"))),
           tc::parse_format(text_of(mode.attr("output"))),
           choice_of(mode.attr("scheme"), tc::Scheme::fused), number("group"),
           number("fraction_bits"), number("result_bits"),
           choice_of(mode.attr("rounding"), tc::Rounding::rne), number("min_exponent")},
          text_of(mode.attr("instruction")),
          text_of(mode.attr("evidence"))};
}

nb::object record_of(const tc::Mode& mode) {
  const auto name = [](auto value) { return std::string(to_string(value)); };
  const tc::Model& model = mode.model;
  return make_record("Mode", name(model.input), name(model.output), name(model.scheme), model.group,
                     model.fraction_bits, model.result_bits, name(model.rounding),
                     model.min_exponent, mode.instruction, mode.evidence);
}

nb::tuple records_of(const auto& items);

nb::object record_of(const tc::Profile& profile) {
  return make_record("Profile", to_python(std::string_view(profile.name)),
                     records_of(profile.modes), tuple_of(profile.instructions),
                     tuple_of(profile.archs), tuple_of(profile.measured_on));
}

nb::object record_of(const tc::Disagreement& each) {
  return make_record("Disagreement", tuple_of(each.index), each.word, each.baseline, each.ulps);
}

nb::object record_of(const tc::Agreement& group) {
  return make_record("Agreement", group.gpus, group.different, group.max_ulps, group.median_ulps,
                     records_of(group.worst));
}

nb::object record_of(const tc::Attempt& each) {
  return make_record("Attempt", each.gpu, each.recipe, each.different);
}

nb::tuple records_of(const auto& items) {
  nb::list records;
  for (const auto& item : items) records.append(record_of(item));
  return nb::tuple(records);
}

// `gpu` may be None, a name or a Profile.
tc::Profile profile_of(nb::handle gpu) {
  if (gpu.is_none()) {
    const auto around = surroundings();
    warn(around.warnings);
    return tc::configured_profile(around.context);
  }
  if (!nb::hasattr(gpu, "modes")) return tc::find_profile(text_of(gpu));
  tc::Profile profile{text_of(gpu.attr("name")),
                      {},
                      texts_of(gpu.attr("instructions")),
                      texts_of(gpu.attr("archs")),
                      texts_of(gpu.attr("measured_on"))};
  for (const nb::handle mode : gpu.attr("modes")) profile.modes.push_back(mode_of(mode));
  return profile;
}

tc::Gemm gemm_of(const nb::dict& given) {
  const auto number = [&](const char* name) {
    return given[name].is_none() ? std::nullopt : std::optional(nb::cast<float>(given[name]));
  };
  const auto format = [&](const char* name) {
    return given[name].is_none() ? std::nullopt
                                 : std::optional(tc::parse_format(text_of(given[name])));
  };
  return {tensor_of(given["a"]),
          tensor_of(given["b"]),
          optional_tensor(given["c"]),
          optional_tensor(given["bias"]),
          optional_tensor(given["scale_a"]),
          optional_tensor(given["scale_b"]),
          number("alpha"),
          number("beta"),
          format("output"),
          format("accumulate"),
          text_of(given["instruction"]),
          text_of(given["recipe"])};
}

// Calls `use` without the GIL. The unit that it gets wraps `box`, which is a Python function or the
// name of a GPU.
void with_unit(nb::handle box, const std::string& instruction,
               const std::function<void(const tc::Unit&)>& use) {
  const bool is_function = PyCallable_Check(box.ptr());
  const auto device = is_function ? "" : text_of(box);
  const Context context = surroundings().context;
  run_unlocked([&](const BuildOptions& hooks) {
    tc::Unit unit = is_function ? tc::Unit{.instruction = instruction}
                                : tc::gpu_unit(context, device, instruction);
    unit.box = [&, gpu = unit.box](const tc::Tensor& a, const tc::Tensor& b, const tc::Tensor& c) {
      if (hooks.cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
      if (gpu) return gpu(a, b, c);
      const nb::gil_scoped_acquire gil;
      return tensor_of(box(pair_of(a), pair_of(b), pair_of(c)));
    };
    use(unit);
  });
}

nb::object sim_matmul(const nb::dict& given, nb::handle gpu, std::size_t threads, bool reference) {
  const auto product = gemm_of(given);
  const auto profile = profile_of(gpu);
  tc::Tensor d;
  run_unlocked([&](const BuildOptions& hooks) {
    d = tc::gemm(profile, product, {threads, reference, hooks.cancelled});
  });
  return pair_of(d);
}

nb::object sim_compare(const nb::dict& given, nb::handle result, const nb::list& gpus,
                       std::size_t threads) {
  const auto product = gemm_of(given);
  tc::CompareOptions options{.result = optional_tensor(result), .execution = {threads}};
  for (const nb::handle gpu : gpus) options.gpus.push_back(profile_of(gpu));
  tc::Identification found;
  run_unlocked([&](const BuildOptions& hooks) {
    options.execution.cancelled = hooks.cancelled;
    found = tc::identify(product, options);
  });
  const tc::Comparison& plain = found.comparison;
  return make_record("Comparison", to_python(to_string(plain.format)), tuple_of(plain.shape),
                     records_of(plain.groups), plain.matches, records_of(found.recipes),
                     found.doubt);
}

nb::object sim_characterize(nb::handle box, const Strings& inputs, const std::string& output,
                            const std::string& instruction) {
  tc::Profile profile{"custom"};
  with_unit(box, instruction, [&](const tc::Unit& unit) {
    for (const auto& input : inputs) {
      const auto model =
          tc::characterize(unit.box, tc::parse_format(input), tc::parse_format(output));
      profile.modes.push_back({model, unit.instruction, "probes"});
    }
  });
  return record_of(profile);
}

nb::object sim_verify(nb::handle box, nb::handle gpu, const std::string& input,
                      const std::string& output, const std::string& instruction, std::size_t tiles,
                      std::uint64_t seed) {
  const auto profile = profile_of(gpu);
  tc::Verification found;
  with_unit(box, instruction, [&](const tc::Unit& unit) {
    const auto& mode =
        profile.mode(tc::parse_format(input), tc::parse_format(output), unit.instruction);
    found = tc::verify(mode.model, unit.box, tiles, seed);
  });
  const auto& first = found.first;
  return make_record(
      "Verification", found.tiles, found.elements, found.different,
      first ? make_record("Mismatch", first->a, first->b, first->c, first->expected, first->got)
            : nb::none());
}

}  // namespace

void bind_tensorcore(nb::module_& module) {
  module.def("sim_profiles", [] { return records_of(tc::profiles()); });
  module.def(
      "sim_profile", [](nb::handle gpu) { return record_of(profile_of(gpu)); }, nb::arg().none());
  module.def("sim_toml", [](nb::handle gpu) { return tc::to_toml(profile_of(gpu)); });
  const auto any = nb::arg().none();
  module.def("sim_matmul", sim_matmul, any, any, any, any);
  module.def("sim_compare", sim_compare, any, any, any, any);
  module.def("sim_characterize", sim_characterize);
  module.def("sim_verify", sim_verify, any, any, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg());
}

}  // namespace hawk::python
