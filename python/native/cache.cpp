#include "hawk/cache.hpp"

#include "python/native/support.hpp"

namespace hawk::python {
namespace {

std::string_view view_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

// Runs `work` on the cache without the GIL, and then raises its warnings.
void use_cache(nb::handle name_space, nb::handle values, const auto& work) {
  auto around = surroundings();
  const Cache cache(around.context, text_of(name_space), settings_of(values));
  run_unlocked([&](const BuildOptions& hooks) { work(cache, hooks, &around.warnings); });
  warn(around.warnings);
}

nb::object get_value(nb::handle name_space, nb::handle values, const nb::bytes& key) {
  std::optional<std::string> value;
  use_cache(name_space, values,
            [&, own_key = view_of(key)](const Cache& cache, const auto&, auto* warnings) {
              value = cache.get(own_key, warnings);
            });
  if (!value) return nb::none();
  return nb::bytes(value->data(), value->size());
}

void put_value(nb::handle name_space, nb::handle values, const nb::bytes& key,
               const nb::bytes& value) {
  use_cache(name_space, values,
            [own_key = view_of(key), bytes = view_of(value)](const Cache& cache, const auto&,
                                                             auto* warnings) {
              cache.put(own_key, bytes, warnings);
            });
}

nb::bytes get_or_compute_value(nb::handle name_space, nb::handle values, const nb::bytes& key,
                               nb::handle compute) {
  const auto make = [&] {
    const nb::gil_scoped_acquire gil;
    return std::string(view_of(nb::cast<nb::bytes>(compute())));
  };
  std::string value;
  use_cache(name_space, values,
            [&, own_key = view_of(key)](const Cache& cache, const auto& hooks, auto* warnings) {
              value = cache.get_or_compute(own_key, make, hooks, warnings);
            });
  return nb::bytes(value.data(), value.size());
}

}  // namespace

void bind_cache(nb::module_& module) {
  module.def("cache_get", get_value);
  module.def("cache_put", put_value);
  module.def("cache_get_or_compute", get_or_compute_value);
}

}  // namespace hawk::python
