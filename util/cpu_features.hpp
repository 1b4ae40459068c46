// The instruction sets that host code was built for, and whether this CPU has them.
#pragma once

#include "util/text.hpp"

namespace hawk {

/// Returns the features, such as "avx2", that a compiler's predefined macros announce.
Strings cpu_features_in(std::string_view macros);
/// Returns the features that this CPU lacks. A name that hawk does not know is ignored.
Strings missing_cpu_features(const Strings& features);
/// Says why this CPU cannot run code that was built for this ELF machine type and needs these
/// features. The text is empty if the CPU can run it.
std::string cpu_misfit(int machine, std::string_view features);

}  // namespace hawk
