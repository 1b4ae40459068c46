#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hawk/error.hpp"

namespace hawk {

/// An entry point in one image. The counts are there if the compiler gave them.
struct Kernel {
  std::string name;    ///< As in the source, or the name expression.
  std::string symbol;  ///< As in the binary.
  std::string arch;
  std::optional<std::int64_t> registers{};
  std::optional<std::int64_t> shared_bytes{};
  std::optional<std::int64_t> spill_bytes{};
};

/// One difference from the nearest earlier build. An empty value means that there was none.
struct Change {
  std::string what;  ///< new, source, header, setting, environment, toolchain or evicted.
  std::string name;
  std::string old_value{};
  std::string new_value{};

  bool operator==(const Change&) const = default;
};

/// An artifact's build for one target.
struct Entry {
  bool hit = false;    ///< Nothing was compiled or linked.
  std::string origin;  ///< Where the binary came from: compiler, worker, cache, remote or bundle.
  std::string binary;
  std::map<std::string, std::string> extras;  ///< Further outputs, such as a cubin's "ptx".
  std::string key;
  std::string plugin;
  std::string toolchain;
  std::string emit;
  std::string extension;
  std::string opt_level;
  std::vector<std::string> ignored;            ///< Settings that this plugin does not take.
  std::vector<std::string> images;             ///< The archs that the binary holds code for.
  std::map<std::string, std::string> details;  ///< Such as what `native` meant.
  std::vector<std::string> compiled;           ///< The archs that were not in the cache.
  std::vector<std::string> compiled_sources;   ///< The sources that were not in the cache.
  std::vector<Change> changed;                 ///< Why it was not a hit.
  std::vector<Kernel> kernels;
  std::string log;
  std::string provenance;  ///< Opaque. With it, a bundle can answer the same request elsewhere.
};

/// The answer to one request.
struct Artifact {
  std::string name;
  std::map<std::string, Entry> entries;  ///< By target.
};

/// The answer to one call, in the order of its requests.
struct Result {
  std::vector<Artifact> artifacts;
  std::vector<Warning> warnings;
};

/// The failure of a build, with whatever else did get built.
class BuildError : public Error {
 public:
  BuildError(const Error& cause, Result partial, std::map<std::size_t, Error> failures,
             std::vector<std::size_t> places = {})
      : Error(cause),
        partial_(std::move(partial)),
        failures_(std::move(failures)),
        places_(std::move(places)) {}

  const Result& partial() const { return partial_; }
  /// For each artifact of `partial`, its request's place in the batch.
  const std::vector<std::size_t>& places() const { return places_; }
  /// The first error of each request that failed, by its place in the batch.
  const std::map<std::size_t, Error>& failures() const { return failures_; }

 private:
  Result partial_;
  std::map<std::size_t, Error> failures_;
  std::vector<std::size_t> places_;
};

}  // namespace hawk
