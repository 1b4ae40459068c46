#include "modules/tune/workload.hpp"

#include "util/text.hpp"

namespace hawk::tuning {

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
