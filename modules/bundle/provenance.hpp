// Provenance records what a bundle's binary was built from, so that the binary can answer a request
// on another machine.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::bundle {

/// The content of Entry::provenance.
struct Provenance {
  std::string digest;  ///< The digest of `facts`, in hex.
  /// The request, without its name, its archs, or anything specific to a toolchain or a machine.
  Strings facts;
  Strings archs;  ///< The archs as they were requested.
  /// The paths that the compiler accessed in the user's folders, each as "STATE FOLDER/PATH".
  Strings inputs;
};

std::string encode(const Provenance& provenance);
Provenance decode_provenance(std::string_view bytes);

/// The digest and the facts of a request for one target.
Provenance describe_request(const ResolvedRequest& resolved, const Request& request,
                            const std::vector<SourceFile>& sources, const std::string& target);
/// The digest that hawk 0.1 gave the same request.
std::string released_digest(Provenance provenance);
/// Returns nullopt if the job's result may depend on more than its recorded inputs.
std::optional<Provenance> provenance_of(const Job& job);

/// Returns the path of an input that has changed, or an empty string. An include folder that is
/// missing entirely counts as not shipped rather than as changed. So does a missing file with an
/// absolute path.
std::string changed_input(const Strings& inputs, const TargetRequest& wanted);

}  // namespace hawk::bundle
