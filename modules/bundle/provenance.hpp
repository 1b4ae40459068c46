// What lets a bundle's binary answer a request on another machine.
#pragma once

#include "build/job.hpp"

namespace hawk::bundle {

/// The content of Entry::provenance.
struct Provenance {
  std::string digest;  ///< Of the facts, in hex.
  /// The request, without its name, its archs, and whatever tells of a toolchain or a machine.
  Strings facts;
  Strings archs;  ///< As they were asked for.
  /// What the compiler met in the user's folders, each as "STATE FOLDER/PATH".
  Strings inputs;
};

std::string encode(const Provenance& provenance);
Provenance decode_provenance(std::string_view bytes);

/// The digest and the facts of a request for one target.
Provenance describe_request(const Setup& setup, const Request& request,
                            const std::vector<SourceFile>& sources, const std::string& target);
/// Empty if the job's inputs may not explain its result.
std::optional<Provenance> provenance_of(const Job& job);

/// The path of an input that is not as it was, or nothing. An include folder that is missing as a
/// whole was not shipped, and nor was a missing file with an absolute path.
std::string changed_input(const Strings& inputs, const Setup& setup,
                          const std::vector<SourceFile>& sources);

}  // namespace hawk::bundle
