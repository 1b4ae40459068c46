#include "modules/tune/workload.hpp"

#include "hawk/ext.hpp"

namespace hawk::tuning {

std::string shapes_of(std::span<const Argument> arguments, bool with_integers) {
  std::string text;
  const auto add = [&](const auto& value) {
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  for (const Argument& argument : arguments) {
    if (const auto* array = std::get_if<Array>(&argument)) {
      add(array->dtype.kind);
      add(array->dtype.bytes);
      add(array->shape.lengths().size());
      for (const std::uint64_t length : array->shape.lengths()) add(length);
      continue;
    }
    const auto& value = std::get<Bytes>(argument);
    text += ',';
    if (with_integers && (value.kind == DType::integer || value.kind == DType::unsigned_integer))
      text += value.bytes;
  }
  return text;
}

bool depends_on_shapes(const Context& context, const Request& request) {
  const auto settings = Session(context).resolve(request).settings;
  return settings.text("static_shapes") == "true" || settings.text("force_autotune") == "true" ||
         !settings.at("tunables").items.empty();
}

Digest binary_digest(const Result& result) {
  return sha256(result.artifacts.front().entries.begin()->second.binary);
}

Function function_in(Result result, const std::string& kernel) {
  const auto library = load(std::move(result));
  if (!kernel.empty()) return library[kernel];
  const auto names = library.names();
  if (names.size() == 1) return library[names.front()];
  throw Error(ErrorKind::usage, names.empty() ? "the sources have no kernel"
                                              : "say which kernel is meant: " + join(names, ", "));
}

}  // namespace hawk::tuning
